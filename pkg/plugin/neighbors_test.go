package plugin_test

import "testing"

const vpa = `{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: sizes},
  spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, more: 1}}`

func TestCheckOfWhatIsBesideAnHPA(t *testing.T) {
	noRequest, limited := edited(webDeployment, "cpu: 100m", ""), edited(webDeployment, "requests", "limits")
	at95 := webHPA + "  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 95}}}]"
	onCPU := edited(scaledObject, "{type: kafka}", `{type: cpu, metricType: Utilization, metadata: {value: "60"}}`)
	badSchedule := edited(onCPU, "{name: jobs}", `{name: jobs, annotations: {kube-hpa.io/schedules: '[{name: a, cron: "0 0 * * sunn", for: 1h, minReplicas: 3}]'}}`)
	rolloutHPA := edited(webHPA, "apps/v1, kind: Deployment", "argoproj.io/v1alpha1, kind: Rollout")
	policy := func(text string) string {
		return edited(vpa, "more: 1", "resourcePolicy: {containerPolicies: ["+text+"]}")
	}
	for name, c := range map[string]struct{ input, codes, text string }{
		"another name":              {joined(webHPA, edited(webDeployment, "name: web", "name: wbe")), "TargetUnavailable", "beside it is Deployment/wbe"},
		"another kind":              {joined(webHPA, edited(webDeployment, "Deployment", "StatefulSet")), "TargetUnavailable", "beside it is StatefulSet/web"},
		"a workload with its HPA":   {joined(edited(webHPA, "name: web", "name: apart"), webHPA, webDeployment), "", ""},
		"a DaemonSet":               {edited(joined(webHPA, webDeployment), "Deployment", "DaemonSet"), "TargetUnavailable APIWarning", "a pod on each node"},
		"a sound ScaledObject":      {joined(onCPU, webDeployment), "", ""},
		"a ScaledObject's schedule": {joined(badSchedule, webDeployment), "InvalidManifest", "sunn"},
		"a ScaledObject's request":  {joined(onCPU, noRequest), "MissingRequest", "Deployment/web"},
		"a VPA":                     {joined(webHPA, webDeployment, vpa), "VPAConflict", "the VPA sizes changes the cpu request"},
		"a VPA that is off":         {joined(webHPA, webDeployment, edited(vpa, "more: 1", `updatePolicy: {updateMode: "Off"}`)), "", ""},
		"a VPA of memory":           {joined(webHPA, webDeployment, policy(`{containerName: "*", controlledResources: [memory]}`)), "", ""},
		"a VPA of one container":    {joined(webHPA, webDeployment, policy(`{containerName: app}, {containerName: "*", mode: "Off"}`)), "VPAConflict", ""},
		"a VPA of another workload": {joined(webHPA, webDeployment, edited(vpa, "name: web", "name: other")), "", ""},
		"a target near the limit":   {joined(at95, limited), "Unreachable", "can never scale up"},
		"a target below the limit":  {joined(webHPA, limited), "", ""},
		"a template that is lent":   {joined(rolloutHPA, rollout, noRequest), "MissingRequest", "template of Deployment/web"},
	} {
		t.Run(name, func(t *testing.T) {
			exit, stdout, stderr := checkInput(t, c.input, "-f", "-", "-o", "json")
			wantFindings(t, exit, stdout, stderr, c.codes, c.text)
		})
	}
}
