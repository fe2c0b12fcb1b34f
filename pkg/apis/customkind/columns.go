package customkind

import (
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	registry "github.com/kube-hpa/kube-hpa/pkg/apiserver/registry/autoscaling/horizontalpodautoscaler"
)

// A column of a CRD can only show one field. These have such a field, and the API server adds the name itself.
// The text of each other column is kept in status.columns.
var columnFields = map[string]string{
	"Name":    "",
	"MinPods": ".spec.minReplicas",
	"MaxPods": ".spec.maxReplicas",
	"Age":     ".metadata.creationTimestamp",
}

// PrinterColumns returns the columns of the native kind, for the CRD.
func PrinterColumns() []apiextensionsv1.CustomResourceColumnDefinition {
	var columns []apiextensionsv1.CustomResourceColumnDefinition
	for _, native := range registry.Table(&hpav2.HorizontalPodAutoscaler{}).ColumnDefinitions[1:] {
		column := apiextensionsv1.CustomResourceColumnDefinition{Name: native.Name, Type: native.Type, Priority: native.Priority}
		column.JSONPath = columnFields[native.Name]
		if column.JSONPath == "" {
			column.JSONPath = ".status.columns." + strings.ToLower(native.Name)
		}
		if native.Name == "Age" {
			column.Type = "date"
		}
		columns = append(columns, column)
	}
	return columns
}

// columnsOf returns status.columns.
func columnsOf(hpa *hpav2.HorizontalPodAutoscaler) map[string]string {
	table, cells := registry.Table(hpa), map[string]string{}
	for i, column := range table.ColumnDefinitions {
		if _, hasField := columnFields[column.Name]; !hasField {
			cells[strings.ToLower(column.Name)] = fmt.Sprint(table.Rows[0].Cells[i])
		}
	}
	return cells
}
