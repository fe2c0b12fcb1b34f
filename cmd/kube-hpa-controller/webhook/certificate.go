package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	certutil "k8s.io/client-go/util/cert"
)

// Name is that of the Service, the Secret and the MutatingWebhookConfiguration, which the chart creates.
const Name = "kube-hpa-webhook"

const (
	// A certificate lasts a year.
	renewBefore = 90 * 24 * time.Hour
	// previousKey has the certificate from before a renewal, which another replica may still serve.
	previousKey = "previous.crt"
)

// Certificate is the one that all replicas serve. It lives in the Secret, and the API server trusts nothing else for this webhook.
type Certificate struct {
	Client    kubernetes.Interface
	Namespace string
	// Read is shown the configuration at each sync.
	Read func(*admissionregistrationv1.MutatingWebhookConfiguration)

	serving atomic.Pointer[tls.Certificate]
}

// Get is a tls.Config's GetCertificate.
func (c *Certificate) Get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if serving := c.serving.Load(); serving != nil {
		return serving, nil
	}
	return nil, errors.New("the webhook has no certificate yet")
}

// Sync makes or renews the certificate, and has the API server trust it. Of two replicas that try at once, one gets a conflict.
func (c *Certificate) Sync(ctx context.Context) error {
	secret, pair, err := c.validSecret(ctx)
	if err != nil {
		return err
	}
	wasTrusted, err := c.trust(ctx, slices.Concat(secret.Data[corev1.TLSCertKey], secret.Data[previousKey]))
	// A renewed certificate waits for the next call, by when every API server knows of it.
	if err == nil && (wasTrusted || c.serving.Load() == nil) {
		c.serving.Store(pair)
	}
	return err
}

func (c *Certificate) validSecret(ctx context.Context) (*corev1.Secret, *tls.Certificate, error) {
	secrets, host := c.Client.CoreV1().Secrets(c.Namespace), Name+"."+c.Namespace+".svc"
	secret, err := secrets.Get(ctx, Name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err == nil && pair.Leaf.VerifyHostname(host) == nil && time.Until(pair.Leaf.NotAfter) > renewBefore {
		return secret, &pair, nil
	}
	cert, key, err := certutil.GenerateSelfSignedCertKey(host, nil, nil)
	if err != nil {
		return nil, nil, err
	}
	secret.Data = map[string][]byte{corev1.TLSCertKey: cert, corev1.TLSPrivateKeyKey: key, previousKey: secret.Data[corev1.TLSCertKey]}
	if secret, err = secrets.Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
		return nil, nil, err
	}
	pair, err = tls.X509KeyPair(cert, key)
	return secret, &pair, err
}

func (c *Certificate) trust(ctx context.Context, bundle []byte) (wasTrusted bool, err error) {
	configurations := c.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	configuration, err := configurations.Get(ctx, Name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	c.Read(configuration)
	wasTrusted = true
	for i := range configuration.Webhooks {
		client := &configuration.Webhooks[i].ClientConfig
		wasTrusted = wasTrusted && bytes.Equal(client.CABundle, bundle)
		client.CABundle = bundle
	}
	if !wasTrusted {
		_, err = configurations.Update(ctx, configuration, metav1.UpdateOptions{})
	}
	return wasTrusted, err
}
