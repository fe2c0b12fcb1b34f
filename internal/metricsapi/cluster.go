package metricsapi

import (
	"context"
	"encoding/json"
	"io"
)

// maxClusterBytes is the limit on the usage of a whole cluster. That of 150,000 pods takes about half of it.
const maxClusterBytes = 16 * MaxAnswerBytes

// UsageByNamespace lists the resource usage of all the pods in the cluster.
func (c *Client) UsageByNamespace(ctx context.Context) (map[string]Usage, error) {
	stream, err := c.rest.Get().Resource("pods").Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	var list struct {
		Items []struct {
			Metadata struct {
				Namespace string `json:"namespace"`
				Name      string `json:"name"`
			} `json:"metadata"`
			usageItem
		} `json:"items"`
	}
	if err := json.NewDecoder(io.LimitReader(stream, maxClusterBytes)).Decode(&list); err != nil {
		return nil, err
	}
	all := map[string]Usage{}
	for _, item := range list.Items {
		pod := item.Metadata
		if all[pod.Namespace] == nil {
			all[pod.Namespace] = Usage{}
		}
		all[pod.Namespace][pod.Name] = item.podUsage()
	}
	return all, nil
}
