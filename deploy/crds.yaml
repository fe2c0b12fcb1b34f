# Generated from api/crds by hack/update-deploy.sh. DO NOT EDIT.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: horizontalpodautoscalers.autoscaling.kube-hpa.io
spec:
  group: autoscaling.kube-hpa.io
  names:
    categories:
    - all
    kind: HorizontalPodAutoscaler
    listKind: HorizontalPodAutoscalerList
    plural: horizontalpodautoscalers
    shortNames:
    - khpa
    singular: horizontalpodautoscaler
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.columns.reference
      name: Reference
      type: string
    - jsonPath: .status.columns.targets
      name: Targets
      type: string
    - jsonPath: .spec.minReplicas
      name: MinPods
      type: string
    - jsonPath: .spec.maxReplicas
      name: MaxPods
      type: string
    - jsonPath: .status.columns.replicas
      name: Replicas
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.columns.selection
      name: Selection
      priority: 1
      type: string
    - jsonPath: .status.columns.period
      name: Period
      priority: 1
      type: string
    - jsonPath: .status.columns.decision
      name: Decision
      priority: 1
      type: string
    - jsonPath: .status.columns.paused
      name: Paused
      priority: 1
      type: string
    - jsonPath: .status.columns.fallback
      name: Fallback
      priority: 1
      type: string
    name: v2
    schema:
      openAPIV3Schema:
        description: HorizontalPodAutoscaler keeps the replica count of a workload
          in step with its metrics. The workload can be of any kind that has a scale
          subresource.
        properties:
          apiVersion:
            description: 'APIVersion defines the versioned schema of this representation
              of an object. Servers should convert recognized schemas to the latest
              internal value, and may reject unrecognized values. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources'
            type: string
          kind:
            description: 'Kind is a string value representing the REST resource this
              object represents. Servers may infer this from the endpoint the client
              submits requests to. Cannot be updated. In CamelCase. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
            type: string
          metadata:
            type: object
          spec:
            description: spec says what to scale, on which metrics and within which
              limits.
            properties:
              behavior:
                description: behavior sets how often the count is decided and how
                  fast it may rise and fall. Without it, one sync may double the count
                  or raise it to 4, and a scale-down waits for the controller manager's
                  stabilization window, 5 minutes by default.
                nullable: true
                properties:
                  scaleDown:
                    description: scaleDown limits how fast the count falls. By default
                      the count is held at the highest recommendation of the last
                      300 seconds, and may then drop to minReplicas in one step.
                    nullable: true
                    properties:
                      policies:
                        description: 'policies is a list of potential scaling polices
                          which can be used during scaling. If not set, use the default
                          values: - For scale up: allow doubling the number of pods,
                          or an absolute change of 4 pods in a 15s window. - For scale
                          down: allow all pods to be removed in a 15s window.'
                        items:
                          properties:
                            periodSeconds:
                              description: periodSeconds specifies the window of time
                                for which the policy should hold true. PeriodSeconds
                                must be greater than zero and less than or equal to
                                1800 (30 min).
                              format: int32
                              maximum: 1800
                              minimum: 1
                              type: integer
                            type:
                              description: type is used to specify the scaling policy.
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              description: value contains the amount of change which
                                is permitted by the policy. It must be greater than
                                zero
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                          required:
                          - type
                          - value
                          - periodSeconds
                          type: object
                        minItems: 1
                        nullable: true
                        type: array
                        x-kubernetes-list-type: atomic
                      selectPolicy:
                        description: selectPolicy is used to specify which policy
                          should be used. If not set, the default value Max is used.
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                      stabilizationWindowSeconds:
                        description: 'stabilizationWindowSeconds is the number of
                          seconds for which past recommendations should be considered
                          while scaling up or scaling down. StabilizationWindowSeconds
                          must be greater than or equal to zero and less than or equal
                          to 3600 (one hour). If not set, use the default values:
                          - For scale up: 0 (i.e. no stabilization is done). - For
                          scale down: 300 (i.e. the stabilization window is 300 seconds
                          long).'
                        format: int32
                        maximum: 3600
                        minimum: 0
                        type: integer
                      tolerance:
                        description: |-
                          tolerance is the tolerance on the ratio between the current and desired metric value under which no updates are made to the desired number of replicas (e.g. 0.01 for 1%). Must be greater than or equal to zero. If not set, the default cluster-wide tolerance is applied (by default 10%).

                          For example, if autoscaling is configured with a memory consumption target of 100Mi, and scale-down and scale-up tolerances of 5% and 1% respectively, scaling will be triggered when the actual consumption falls below 95Mi or exceeds 101Mi.
                        maxLength: 128
                        minimum: 0
                        pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  scaleUp:
                    description: scaleUp limits how fast the count rises. By default
                      there is no stabilization, and every 15 seconds the count may
                      grow by 4 pods or by 100%, whichever is more.
                    nullable: true
                    properties:
                      policies:
                        description: 'policies is a list of potential scaling polices
                          which can be used during scaling. If not set, use the default
                          values: - For scale up: allow doubling the number of pods,
                          or an absolute change of 4 pods in a 15s window. - For scale
                          down: allow all pods to be removed in a 15s window.'
                        items:
                          properties:
                            periodSeconds:
                              description: periodSeconds specifies the window of time
                                for which the policy should hold true. PeriodSeconds
                                must be greater than zero and less than or equal to
                                1800 (30 min).
                              format: int32
                              maximum: 1800
                              minimum: 1
                              type: integer
                            type:
                              description: type is used to specify the scaling policy.
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              description: value contains the amount of change which
                                is permitted by the policy. It must be greater than
                                zero
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                          required:
                          - type
                          - value
                          - periodSeconds
                          type: object
                        minItems: 1
                        nullable: true
                        type: array
                        x-kubernetes-list-type: atomic
                      selectPolicy:
                        description: selectPolicy is used to specify which policy
                          should be used. If not set, the default value Max is used.
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                      stabilizationWindowSeconds:
                        description: 'stabilizationWindowSeconds is the number of
                          seconds for which past recommendations should be considered
                          while scaling up or scaling down. StabilizationWindowSeconds
                          must be greater than or equal to zero and less than or equal
                          to 3600 (one hour). If not set, use the default values:
                          - For scale up: 0 (i.e. no stabilization is done). - For
                          scale down: 300 (i.e. the stabilization window is 300 seconds
                          long).'
                        format: int32
                        maximum: 3600
                        minimum: 0
                        type: integer
                      tolerance:
                        description: |-
                          tolerance is the tolerance on the ratio between the current and desired metric value under which no updates are made to the desired number of replicas (e.g. 0.01 for 1%). Must be greater than or equal to zero. If not set, the default cluster-wide tolerance is applied (by default 10%).

                          For example, if autoscaling is configured with a memory consumption target of 100Mi, and scale-down and scale-up tolerances of 5% and 1% respectively, scaling will be triggered when the actual consumption falls below 95Mi or exceeds 101Mi.
                        maxLength: 128
                        minimum: 0
                        pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  syncPeriodSeconds:
                    description: syncPeriodSeconds is the time from the start of one
                      decision to the start of the next, from 1 to 3600. It is kept
                      on a best-effort basis. When unset, the controller manager's
                      --horizontal-pod-autoscaler-sync-period applies, 15 seconds
                      by default. A short period reacts sooner, but the scaleUp and
                      scaleDown policies still apply. If those two are left at their
                      defaults, the autoscaler scales as one without a behavior does.
                    format: int32
                    maximum: 3600
                    minimum: 1
                    type: integer
                type: object
              maxReplicas:
                description: maxReplicas is the highest count that the autoscaler
                  sets. It must be at least minReplicas.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              metrics:
                description: metrics lists what to measure. Each metric proposes a
                  count, the number of pods times the ratio of its value to its target,
                  and the highest proposal wins. A metric must therefore fall as pods
                  are added. While any metric cannot be evaluated, the count does
                  not go down. The default is an average CPU utilization of 80%.
                items:
                  properties:
                    containerResource:
                      description: containerResource refers to a resource metric (such
                        as those specified in requests and limits) known to Kubernetes
                        describing a single container in each pod of the current scale
                        target (e.g. CPU or memory). Such metrics are built in to
                        Kubernetes, and have special scaling options on top of those
                        available to normal per-pod metrics using the "pods" source.
                      nullable: true
                      properties:
                        container:
                          description: container is the name of the container in the
                            pods of the scaling target
                          type: string
                        name:
                          description: name is the name of the resource in question.
                          type: string
                        target:
                          description: target specifies the target value for the given
                            metric
                          oneOf:
                          - required:
                            - averageUtilization
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              description: averageUtilization is the target value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods. Currently only
                                valid for Resource metric source type
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: averageValue is the target value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              exclusiveMinimum: true
                              maxLength: 128
                              minimum: 0
                              pattern: ^\s*\+?[0-9.]*[1-9][0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: value is the target value of the metric
                                (as a quantity).
                              exclusiveMinimum: true
                              maxLength: 128
                              minimum: 0
                              pattern: ^\s*\+?[0-9.]*[1-9][0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - name
                      - target
                      - container
                      type: object
                    external:
                      description: external refers to a global metric that is not
                        associated with any Kubernetes object. It allows autoscaling
                        based on information coming from components running outside
                        of cluster (for example length of queue in cloud messaging
                        service, or QPS from loadbalancer running outside of cluster).
                      nullable: true
                      properties:
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              pattern: ^[^/%]+$
                              type: string
                            selector:
                              description: selector is the string-encoded form of
                                a standard kubernetes label selector for the given
                                metric When set, it is passed as an additional parameter
                                to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather
                                metrics.
                              nullable: true
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: operator represents a key's relationship
                                          to a set of values. Valid operators are
                                          In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: values is an array of string
                                          values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the
                                          operator is Exists or DoesNotExist, the
                                          values array must be empty. This array is
                                          replaced during a strategic merge patch.
                                        items:
                                          type: string
                                        nullable: true
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  nullable: true
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: matchLabels is a map of {key,value}
                                    pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions,
                                    whose key field is "key", the operator is "In",
                                    and the values array contains only "value". The
                                    requirements are ANDed.
                                  nullable: true
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - name
                          type: object
                        target:
                          description: target specifies the target value for the given
                            metric
                          oneOf:
                          - required:
                            - value
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              description: averageUtilization is the target value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods. Currently only
                                valid for Resource metric source type
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: averageValue is the target value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              exclusiveMinimum: true
                              maxLength: 128
                              minimum: 0
                              pattern: ^\s*\+?[0-9.]*[1-9][0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: value is the target value of the metric
                                (as a quantity).
                              exclusiveMinimum: true
                              maxLength: 128
                              minimum: 0
                              pattern: ^\s*\+?[0-9.]*[1-9][0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - metric
                      - target
                      type: object
                    object:
                      description: object refers to a metric describing a single kubernetes
                        object (for example, hits-per-second on an Ingress object).
                      nullable: true
                      properties:
                        describedObject:
                          description: describedObject specifies the descriptions
                            of a object,such as kind,name apiVersion
                          properties:
                            apiVersion:
                              description: apiVersion is the API version of the referent
                              type: string
                            kind:
                              description: 'kind is the kind of the referent; More
                                info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
                              pattern: ^[^/%]+$
                              type: string
                            name:
                              description: 'name is the name of the referent; More
                                info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                              pattern: ^[^/%]+$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              pattern: ^[^/%]+$
                              type: string
                            selector:
                              description: selector is the string-encoded form of
                                a standard kubernetes label selector for the given
                                metric When set, it is passed as an additional parameter
                                to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather
                                metrics.
                              nullable: true
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: operator represents a key's relationship
                                          to a set of values. Valid operators are
                                          In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: values is an array of string
                                          values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the
                                          operator is Exists or DoesNotExist, the
                                          values array must be empty. This array is
                                          replaced during a strategic merge patch.
                                        items:
                                          type: string
                                        nullable: true
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  nullable: true
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: matchLabels is a map of {key,value}
                                    pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions,
                                    whose key field is "key", the operator is "In",
                                    and the values array contains only "value". The
                                    requirements are ANDed.
                                  nullable: true
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - name
                          type: object
                        target:
                          anyOf:
                          - required:
                            - value
                          - required:
                            - averageValue
                          description: target specifies the target value for the given
                            metric
                          properties:
                            averageUtilization:
                              description: averageUtilization is the target value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods. Currently only
                                valid for Resource metric source type
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: averageValue is the target value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              exclusiveMinimum: true
                              maxLength: 128
                              minimum: 0
                              pattern: ^\s*\+?[0-9.]*[1-9][0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: value is the target value of the metric
                                (as a quantity).
                              exclusiveMinimum: true
                              maxLength: 128
                              minimum: 0
                              pattern: ^\s*\+?[0-9.]*[1-9][0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - describedObject
                      - target
                      - metric
                      type: object
                    pods:
                      description: pods refers to a metric describing each pod in
                        the current scale target (for example, transactions-processed-per-second).  The
                        values will be averaged together before being compared to
                        the target value.
                      nullable: true
                      properties:
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              pattern: ^[^/%]+$
                              type: string
                            selector:
                              description: selector is the string-encoded form of
                                a standard kubernetes label selector for the given
                                metric When set, it is passed as an additional parameter
                                to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather
                                metrics.
                              nullable: true
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: operator represents a key's relationship
                                          to a set of values. Valid operators are
                                          In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: values is an array of string
                                          values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the
                                          operator is Exists or DoesNotExist, the
                                          values array must be empty. This array is
                                          replaced during a strategic merge patch.
                                        items:
                                          type: string
                                        nullable: true
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  nullable: true
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: matchLabels is a map of {key,value}
                                    pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions,
                                    whose key field is "key", the operator is "In",
                                    and the values array contains only "value". The
                                    requirements are ANDed.
                                  nullable: true
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - name
                          type: object
                        target:
                          description: target specifies the target value for the given
                            metric
                          properties:
                            averageUtilization:
                              description: averageUtilization is the target value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods. Currently only
                                valid for Resource metric source type
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: averageValue is the target value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              exclusiveMinimum: true
                              maxLength: 128
                              minimum: 0
                              pattern: ^\s*\+?[0-9.]*[1-9][0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: value is the target value of the metric
                                (as a quantity).
                              exclusiveMinimum: true
                              maxLength: 128
                              minimum: 0
                              pattern: ^\s*\+?[0-9.]*[1-9][0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          - averageValue
                          type: object
                      required:
                      - metric
                      - target
                      type: object
                    resource:
                      description: resource refers to a resource metric (such as those
                        specified in requests and limits) known to Kubernetes describing
                        each pod in the current scale target (e.g. CPU or memory).
                        Such metrics are built in to Kubernetes, and have special
                        scaling options on top of those available to normal per-pod
                        metrics using the "pods" source.
                      nullable: true
                      properties:
                        name:
                          description: name is the name of the resource in question.
                          type: string
                        target:
                          description: target specifies the target value for the given
                            metric
                          oneOf:
                          - required:
                            - averageUtilization
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              description: averageUtilization is the target value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods. Currently only
                                valid for Resource metric source type
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: averageValue is the target value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              exclusiveMinimum: true
                              maxLength: 128
                              minimum: 0
                              pattern: ^\s*\+?[0-9.]*[1-9][0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: value is the target value of the metric
                                (as a quantity).
                              exclusiveMinimum: true
                              maxLength: 128
                              minimum: 0
                              pattern: ^\s*\+?[0-9.]*[1-9][0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - name
                      - target
                      type: object
                    type:
                      description: type is the type of metric source.  It should be
                        one of "ContainerResource", "External", "Object", "Pods" or
                        "Resource", each mapping to a matching field in the object.
                      enum:
                      - Resource
                      - ContainerResource
                      - Pods
                      - Object
                      - External
                      type: string
                  required:
                  - type
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .resource
                    message: must be set if and only if type is Resource
                    rule: has(self.resource) == (self.type == 'Resource')
                  - fieldPath: .containerResource
                    message: must be set if and only if type is ContainerResource
                    rule: has(self.containerResource) == (self.type == 'ContainerResource')
                  - fieldPath: .pods
                    message: must be set if and only if type is Pods
                    rule: has(self.pods) == (self.type == 'Pods')
                  - fieldPath: .object
                    message: must be set if and only if type is Object
                    rule: has(self.object) == (self.type == 'Object')
                  - fieldPath: .external
                    message: must be set if and only if type is External
                    rule: has(self.external) == (self.type == 'External')
                nullable: true
                type: array
                x-kubernetes-list-type: atomic
              minReplicas:
                default: 1
                description: minReplicas is the lowest count that the autoscaler sets.
                  The default is 1. It may be 0 if there is an Object or External
                  metric.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              scaleTargetRef:
                description: scaleTargetRef names the workload to scale, in the autoscaler's
                  namespace. The selector of its scale subresource finds the pods
                  to measure.
                properties:
                  apiVersion:
                    description: apiVersion is the API version of the referent
                    type: string
                  kind:
                    description: 'kind is the kind of the referent; More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
                    pattern: ^[^/%]+$
                    type: string
                  name:
                    description: 'name is the name of the referent; More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                    pattern: ^[^/%]+$
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-validations:
                - fieldPath: .apiVersion
                  message: must have a group and a version, such as apps/v1
                  rule: self.kind == 'ReplicationController' || has(self.apiVersion)
                    && self.apiVersion.matches('^[^/]+/[^/]*$')
              selectionStrategy:
                description: |-
                  selectionStrategy says which pods count. "LabelSelector", which also applies when the field is unset, counts every pod that matches the target's selector. "OwnerReferences" counts only those of them that the target owns, directly or through other objects, so that a Job or another workload with the same labels has no influence.

                  Possible enum values:
                   - `"LabelSelector"` counts every pod that matches the target's selector.
                   - `"OwnerReferences"` counts only the matching pods that the target owns.
                enum:
                - LabelSelector
                - OwnerReferences
                type: string
            required:
            - scaleTargetRef
            - maxReplicas
            type: object
            x-kubernetes-validations:
            - fieldPath: .maxReplicas
              message: must be greater than or equal to minReplicas
              rule: self.maxReplicas >= self.minReplicas
            - fieldPath: .metrics
              message: must have an Object or External metric if minReplicas is 0
              rule: self.minReplicas > 0 || has(self.metrics) && self.metrics.exists(m,
                has(m.object) || has(m.external))
          status:
            description: status is what the autoscaler last saw and decided.
            properties:
              columns:
                additionalProperties:
                  type: string
                description: columns holds the text that kubectl get prints.
                type: object
                x-kubernetes-map-type: atomic
              conditions:
                description: conditions say whether the target can be scaled, whether
                  the metrics give a count, and whether a limit changed that count.
                items:
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition
                        transitioned from one status to another
                      format: date-time
                      type: string
                    message:
                      description: message is a human-readable explanation containing
                        details about the transition
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation
                        that the condition was set based upon. For instance, if .metadata.generation
                        is currently 12, but the .status.conditions[x].observedGeneration
                        is 9, the condition is out of date with respect to the current
                        state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason is the reason for the condition's last transition.
                      type: string
                    status:
                      description: status is the status of the condition (True, False,
                        Unknown)
                      type: string
                    type:
                      description: type describes the current condition
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentMetrics:
                description: currentMetrics holds the latest value of each of spec.metrics,
                  in the same order. The entry of a metric that could not be evaluated
                  is empty. A value that has moved from the stored one by 5% of its
                  target or more is written promptly, largest move first. Smaller
                  moves share a fixed budget of 10 writes a second, oldest first,
                  so they may lag in a cluster of more than about 150 autoscalers.
                items:
                  properties:
                    containerResource:
                      description: containerResource refers to a resource metric (such
                        as those specified in requests and limits) known to Kubernetes
                        describing a single container in each pod in the current scale
                        target (e.g. CPU or memory). Such metrics are built in to
                        Kubernetes, and have special scaling options on top of those
                        available to normal per-pod metrics using the "pods" source.
                      properties:
                        container:
                          description: container is the name of the container in the
                            pods of the scaling target
                          type: string
                        current:
                          description: current contains the current value for the
                            given metric
                          properties:
                            averageUtilization:
                              description: averageUtilization is the current value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              description: averageValue is the current value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: value is the current value of the metric
                                (as a quantity).
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        name:
                          description: name is the name of the resource in question.
                          type: string
                      required:
                      - name
                      - current
                      - container
                      type: object
                    external:
                      description: external refers to a global metric that is not
                        associated with any Kubernetes object. It allows autoscaling
                        based on information coming from components running outside
                        of cluster (for example length of queue in cloud messaging
                        service, or QPS from loadbalancer running outside of cluster).
                      properties:
                        current:
                          description: current contains the current value for the
                            given metric
                          properties:
                            averageUtilization:
                              description: averageUtilization is the current value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              description: averageValue is the current value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: value is the current value of the metric
                                (as a quantity).
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              type: string
                            selector:
                              description: selector is the string-encoded form of
                                a standard kubernetes label selector for the given
                                metric When set, it is passed as an additional parameter
                                to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather
                                metrics.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: operator represents a key's relationship
                                          to a set of values. Valid operators are
                                          In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: values is an array of string
                                          values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the
                                          operator is Exists or DoesNotExist, the
                                          values array must be empty. This array is
                                          replaced during a strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: matchLabels is a map of {key,value}
                                    pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions,
                                    whose key field is "key", the operator is "In",
                                    and the values array contains only "value". The
                                    requirements are ANDed.
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - name
                          type: object
                      required:
                      - metric
                      - current
                      type: object
                    object:
                      description: object refers to a metric describing a single kubernetes
                        object (for example, hits-per-second on an Ingress object).
                      properties:
                        current:
                          description: current contains the current value for the
                            given metric
                          properties:
                            averageUtilization:
                              description: averageUtilization is the current value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              description: averageValue is the current value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: value is the current value of the metric
                                (as a quantity).
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        describedObject:
                          description: describedObject specifies the descriptions
                            of a object,such as kind,name apiVersion
                          properties:
                            apiVersion:
                              description: apiVersion is the API version of the referent
                              type: string
                            kind:
                              description: 'kind is the kind of the referent; More
                                info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
                              type: string
                            name:
                              description: 'name is the name of the referent; More
                                info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              type: string
                            selector:
                              description: selector is the string-encoded form of
                                a standard kubernetes label selector for the given
                                metric When set, it is passed as an additional parameter
                                to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather
                                metrics.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: operator represents a key's relationship
                                          to a set of values. Valid operators are
                                          In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: values is an array of string
                                          values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the
                                          operator is Exists or DoesNotExist, the
                                          values array must be empty. This array is
                                          replaced during a strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: matchLabels is a map of {key,value}
                                    pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions,
                                    whose key field is "key", the operator is "In",
                                    and the values array contains only "value". The
                                    requirements are ANDed.
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - name
                          type: object
                      required:
                      - metric
                      - current
                      - describedObject
                      type: object
                    pods:
                      description: pods refers to a metric describing each pod in
                        the current scale target (for example, transactions-processed-per-second).  The
                        values will be averaged together before being compared to
                        the target value.
                      properties:
                        current:
                          description: current contains the current value for the
                            given metric
                          properties:
                            averageUtilization:
                              description: averageUtilization is the current value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              description: averageValue is the current value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: value is the current value of the metric
                                (as a quantity).
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              type: string
                            selector:
                              description: selector is the string-encoded form of
                                a standard kubernetes label selector for the given
                                metric When set, it is passed as an additional parameter
                                to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather
                                metrics.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: operator represents a key's relationship
                                          to a set of values. Valid operators are
                                          In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: values is an array of string
                                          values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the
                                          operator is Exists or DoesNotExist, the
                                          values array must be empty. This array is
                                          replaced during a strategic merge patch.
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: matchLabels is a map of {key,value}
                                    pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions,
                                    whose key field is "key", the operator is "In",
                                    and the values array contains only "value". The
                                    requirements are ANDed.
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - name
                          type: object
                      required:
                      - metric
                      - current
                      type: object
                    resource:
                      description: resource refers to a resource metric (such as those
                        specified in requests and limits) known to Kubernetes describing
                        each pod in the current scale target (e.g. CPU or memory).
                        Such metrics are built in to Kubernetes, and have special
                        scaling options on top of those available to normal per-pod
                        metrics using the "pods" source.
                      properties:
                        current:
                          description: current contains the current value for the
                            given metric
                          properties:
                            averageUtilization:
                              description: averageUtilization is the current value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              description: averageValue is the current value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: value is the current value of the metric
                                (as a quantity).
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        name:
                          description: name is the name of the resource in question.
                          type: string
                      required:
                      - name
                      - current
                      type: object
                    type:
                      description: type is the type of metric source.  It will be
                        one of "ContainerResource", "External", "Object", "Pods" or
                        "Resource", each corresponds to a matching field in the object.
                      type: string
                  required:
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              currentReplicas:
                description: currentReplicas is the target's spec.replicas at the
                  start of the latest sync.
                format: int32
                type: integer
              desiredReplicas:
                description: desiredReplicas is the count that the latest sync chose,
                  or the current count if it could not choose one.
                format: int32
                type: integer
              lastScaleDecision:
                description: lastScaleDecision explains the latest decision, including
                  a decision not to scale.
                properties:
                  constraints:
                    description: constraints lists the rules that changed the count,
                      in the order in which they applied.
                    items:
                      properties:
                        replicas:
                          description: replicas is the count after this constraint.
                          format: int32
                          type: integer
                        type:
                          description: type is InvalidMetrics, Fallback, Stabilization,
                            LookAhead, MinReplicas, MaxReplicas or ScalingPolicy.
                            Later releases may add types.
                          type: string
                        until:
                          description: until is when a Stabilization constraint stops
                            holding this count, if the metrics stay as they are. The
                            count changes at the first sync from then on.
                          format: date-time
                          type: string
                      required:
                      - type
                      - replicas
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  currentReplicas:
                    description: currentReplicas is the target's spec.replicas before
                      the decision.
                    format: int32
                    type: integer
                  desiredReplicas:
                    description: desiredReplicas is the count that was decided on.
                    format: int32
                    type: integer
                  direction:
                    description: 'direction compares desiredReplicas with currentReplicas:
                      Up, Down or None.'
                    type: string
                  lastTransitionTime:
                    description: lastTransitionTime is when the rest of this decision
                      last changed.
                    format: date-time
                    type: string
                  message:
                    description: message explains the decision to a person. It holds
                      no live metric value; see status.currentMetrics for those.
                    type: string
                  metrics:
                    description: metrics has one entry for each of the first 50 spec.metrics,
                      in the same order. It is absent if no metric was evaluated.
                    items:
                      properties:
                        container:
                          description: container is the container that a ContainerResource
                            metric measures.
                          type: string
                        message:
                          description: message says why the metric is invalid.
                          type: string
                        missingPods:
                          description: missingPods is the number of pods that have
                            no sample or whose owner could not be read. They count
                            as idle in a scale-up and as busy in a scale-down.
                          format: int32
                          type: integer
                        name:
                          description: name is the name of the metric or resource.
                          type: string
                        proposedReplicas:
                          description: proposedReplicas is the count that this metric
                            asks for. It is absent if the metric is invalid.
                          format: int32
                          type: integer
                        reason:
                          description: reason is AboveTarget, BelowTarget, WithinTolerance
                            or Damped for a valid metric, and FetchFailed, NoPods,
                            NoSamples, MissingRequest or InvalidSpec for an invalid
                            one. Later releases may add reasons.
                          type: string
                        type:
                          description: type is the metric's source type.
                          type: string
                        unreadyPods:
                          description: unreadyPods is the number of pods that are
                            pending, that are still starting (for CPU) or that are
                            not ready (for a Value target). They are left out, except
                            that a metric of pods counts them as idle in a scale-up.
                          format: int32
                          type: integer
                      required:
                      - type
                      - name
                      - reason
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  observedGeneration:
                    description: observedGeneration is the metadata.generation that
                      the decision was made for.
                    format: int64
                    type: integer
                  pods:
                    description: pods says which pods were counted. It is absent if
                      the decision did not look at pods.
                    properties:
                      matched:
                        description: matched is the number of pods that match the
                          target's selector.
                        format: int32
                        type: integer
                      notOwned:
                        description: notOwned is the number of matched pods that the
                          target does not own. They count under LabelSelector and
                          do not under OwnerReferences.
                        format: int32
                        type: integer
                      ready:
                        description: ready is the number of counted pods that are
                          running and ready.
                        format: int32
                        type: integer
                      strategy:
                        description: |-
                          strategy is the selection strategy in force.

                          Possible enum values:
                           - `"LabelSelector"` counts every pod that matches the target's selector.
                           - `"OwnerReferences"` counts only the matching pods that the target owns.
                        enum:
                        - LabelSelector
                        - OwnerReferences
                        type: string
                      unknownOwner:
                        description: unknownOwner is the number of matched pods with
                          an owner that could not be read. Under OwnerReferences they
                          count as pods without a sample.
                        format: int32
                        type: integer
                    required:
                    - strategy
                    - matched
                    - notOwned
                    - unknownOwner
                    - ready
                    type: object
                  reason:
                    description: 'reason names what had the last word: MetricRecommendation,
                      WithinTolerance, Stabilized, PolicyLimited, MinReplicas, MaxReplicas,
                      InvalidMetrics, ScalingDisabled, TargetUnavailable, InvalidSelector,
                      AmbiguousSelector, UpdateFailed, Paused, Fallback, LookAhead,
                      DryRun, InvalidSpec or Parked. Later releases may add reasons.'
                    type: string
                  recommendedReplicas:
                    description: recommendedReplicas is the highest proposal of a
                      valid metric, before any constraint. It is absent if no metric
                      made a proposal.
                    format: int32
                    type: integer
                  selectedMetric:
                    description: selectedMetric is the metric that proposed recommendedReplicas,
                      the first one if several did.
                    properties:
                      container:
                        description: container is the container that a ContainerResource
                          metric measures.
                        type: string
                      index:
                        description: index is the metric's position in spec.metrics,
                          from 0.
                        format: int32
                        type: integer
                      name:
                        description: name is the name of the metric or resource.
                        type: string
                      type:
                        description: type is the metric's source type.
                        type: string
                    required:
                    - index
                    - type
                    - name
                    type: object
                required:
                - lastTransitionTime
                - observedGeneration
                - currentReplicas
                - desiredReplicas
                - direction
                - reason
                type: object
                x-kubernetes-map-type: atomic
              lastScaleTime:
                description: lastScaleTime is when the autoscaler last changed the
                  target's replica count.
                format: date-time
                type: string
              observedGeneration:
                description: observedGeneration is the metadata.generation that this
                  status was computed from.
                format: int64
                type: integer
              recentInterventions:
                description: 'recentInterventions lists up to 10 things that others
                  did, newest first: the start and end of a pause, and counts that
                  the autoscaler did not set. With recentRescales, it tells how the
                  count came about.'
                items:
                  properties:
                    count:
                      description: count is how often someone set this same count,
                        each time within an hour of the last. It is absent if that
                        happened once, and otherwise at least 2.
                      format: int32
                      type: integer
                    firstTime:
                      description: firstTime is when the autoscaler noticed the first
                        of them. It is set if and only if count is.
                      format: date-time
                      type: string
                    from:
                      description: from is the target's count before it.
                      format: int32
                      type: integer
                    time:
                      description: time is when the autoscaler noticed it, or the
                        latest of them if count is set.
                      format: date-time
                      type: string
                    to:
                      description: to is the target's count after it. For the start
                        or end of a pause, it equals from.
                      format: int32
                      type: integer
                    type:
                      description: type is Paused or Resumed for the start or end
                        of a pause, ScaledByOther for a count that someone else set,
                        and FoundChanged for a changed count that the autoscaler may
                        have set itself. Later releases may add types.
                      type: string
                  required:
                  - time
                  - type
                  - from
                  - to
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              recentRescales:
                description: recentRescales lists the last 10 changes that the autoscaler
                  made to the target's replica count, newest first. Where someone
                  keeps resetting the count, an entry that a later one repeats is
                  dropped before the oldest.
                items:
                  properties:
                    from:
                      description: from is the count before the change.
                      format: int32
                      type: integer
                    invalidMetric:
                      description: invalidMetric is the metric whose failure caused
                        a rescale with the reason Fallback. If several had failed,
                        it is the one that had done so for longest.
                      properties:
                        container:
                          description: container is the container that a ContainerResource
                            metric measures.
                          type: string
                        message:
                          description: message says the same to a person.
                          type: string
                        name:
                          description: name is the name of the metric or resource.
                          type: string
                        reason:
                          description: reason is why the metric was invalid, as in
                            the metrics of lastScaleDecision. Later releases may add
                            reasons.
                          type: string
                        type:
                          description: type is the metric's source type.
                          type: string
                      required:
                      - type
                      - name
                      - reason
                      type: object
                    metric:
                      description: metric is the metric that made the highest proposal.
                        It is absent if no metric made one.
                      properties:
                        container:
                          description: container is the container that a ContainerResource
                            metric measures.
                          type: string
                        current:
                          description: current is the value that the decision was
                            made from, in the form of status.currentMetrics.
                          properties:
                            averageUtilization:
                              description: averageUtilization is the current value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              description: averageValue is the current value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: value is the current value of the metric
                                (as a quantity).
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        name:
                          description: name is the name of the metric or resource.
                          type: string
                        target:
                          description: target is the metric's target at the time.
                          properties:
                            averageUtilization:
                              description: averageUtilization is the target value
                                of the average of the resource metric across all relevant
                                pods, represented as a percentage of the requested
                                value of the resource for the pods. Currently only
                                valid for Resource metric source type
                              format: int32
                              type: integer
                            averageValue:
                              description: averageValue is the target value of the
                                average of the metric across all relevant pods (as
                                a quantity)
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              type: string
                            value:
                              description: value is the target value of the metric
                                (as a quantity).
                              maxLength: 128
                              pattern: ^\s*[-+]?[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                        type:
                          description: type is the metric's source type.
                          type: string
                      required:
                      - type
                      - name
                      - current
                      - target
                      type: object
                    reason:
                      description: reason is the reason of the decision, as in lastScaleDecision.
                        Later releases may add reasons.
                      type: string
                    time:
                      description: time is when the count was written.
                      format: date-time
                      type: string
                    to:
                      description: to is the count that was written.
                      format: int32
                      type: integer
                  required:
                  - time
                  - from
                  - to
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            required:
            - desiredReplicas
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: loadhistories.autoscaling.kube-hpa.io
spec:
  group: autoscaling.kube-hpa.io
  names:
    kind: LoadHistory
    listKind: LoadHistoryList
    plural: loadhistories
    singular: loadhistory
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .target
      name: Target
      type: string
    - jsonPath: .saveTime
      name: Saved
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: LoadHistory is the past load of a HorizontalPodAutoscaler that
          has the annotation kube-hpa.io/look-ahead-seconds. The controller writes
          it about hourly, and the autoscaler owns it. Its name is the autoscaler's,
          after hpa- for one of autoscaling/v2 and after khpa- for one of autoscaling.kube-hpa.io/v2.
        properties:
          apiVersion:
            description: 'APIVersion defines the versioned schema of this representation
              of an object. Servers should convert recognized schemas to the latest
              internal value, and may reject unrecognized values. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources'
            type: string
          format:
            description: format is the version of the way in which target and loads
              are written. A controller leaves alone a history whose format is newer
              than it knows.
            format: int32
            maximum: 2147483647
            minimum: 0
            type: integer
          kind:
            description: 'Kind is a string value representing the REST resource this
              object represents. Servers may infer this from the endpoint the client
              submits requests to. Cannot be updated. In CamelCase. More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
            type: string
          loads:
            description: loads has one entry for each metric that the autoscaler learns
              from.
            items:
              properties:
                data:
                  description: data is the demand over time, in a compact form that
                    only kube-hpa reads.
                  format: byte
                  type: string
                metric:
                  description: metric identifies what was measured, such as Resource/cpu.
                    It does not depend on the metric's target value.
                  type: string
              required:
              - metric
              - data
              type: object
            type: array
            x-kubernetes-list-type: atomic
          metadata:
            type: object
          saveTime:
            description: saveTime is when the controller last wrote the history.
            format: date-time
            pattern: ^[0-9-]+T[0-9:]+(\.[0-9]+)?Z$
            type: string
          target:
            description: target is the workload that had the load, such as deployment.apps/web.
              An autoscaler that has another target does not use this history.
            type: string
        required:
        - format
        type: object
    served: true
    storage: true
