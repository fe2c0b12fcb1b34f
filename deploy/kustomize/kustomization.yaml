# Makes namePrefix and nameSuffix follow the scaleTargetRef of an HPA. List this directory under components.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations: [name-references.yaml]
