package prometheus

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"

	"github.com/prometheus/client_golang/api"
	"github.com/prometheus/common/config"
	"github.com/spf13/pflag"
)

const maxRedirects = 10

// Flags says which Prometheus to ask, and how to connect to it.
type Flags struct{ URL, ConfigFile string }

// Bind adds the flags to a set.
func (f *Flags) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&f.URL, "prometheus-url", f.URL, "The Prometheus to query, such as http://localhost:9090")
	flags.StringVar(&f.ConfigFile, "prometheus-config-file", f.ConfigFile, "A file with TLS, credentials and headers for Prometheus, in the format of its http_config")
}

// Client returns nil if there is no URL. It sends no request yet.
func (f *Flags) Client() (*Client, error) { return f.ClientWithToken("") }

// ClientWithToken is Client with a bearer token, if that is not empty.
func (f *Flags) ClientWithToken(token string) (*Client, error) {
	if f.URL == "" {
		return nil, nil
	}
	// No message repeats the address, which may hold a password.
	address, err := url.Parse(f.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the address of Prometheus must be a URL, such as http://localhost:9090")
	}
	settings, err := f.settings(token)
	if err != nil {
		return nil, fmt.Errorf("--prometheus-config-file: %w", err)
	}
	sender, err := config.NewClientFromConfig(*settings, "prometheus")
	if err != nil {
		return nil, fmt.Errorf("--prometheus-config-file: %w", err)
	}
	if settings.FollowRedirects {
		sender.CheckRedirect = stayOnServer
	}
	endpoints, err := api.NewClient(api.Config{Address: f.URL})
	if err != nil {
		return nil, err
	}
	return &Client{endpoints: endpoints, sender: sender, headers: settings.HTTPHeaders, parameters: address.Query()}, nil
}

// quotedValue is how the YAML decoder quotes a value that is out of place, which may be a credential.
var quotedValue = regexp.MustCompile("(?s) `.*`")

func (f *Flags) settings(token string) (*config.HTTPClientConfig, error) {
	settings := new(config.DefaultHTTPClientConfig)
	settings.ProxyFromEnvironment = true
	if f.ConfigFile != "" {
		var err error
		settings, _, err = config.LoadHTTPConfigFile(f.ConfigFile)
		if err != nil {
			return nil, errors.New(quotedValue.ReplaceAllString(err.Error(), ""))
		}
	}
	if token != "" {
		if settings.Authorization != nil || settings.BasicAuth != nil || settings.OAuth2 != nil {
			return nil, errors.New("it has credentials, so give no token beside it")
		}
		settings.Authorization = &config.Authorization{Type: "Bearer", Credentials: config.Secret(token)}
	}
	return settings, nil
}

// stayOnServer keeps the credentials from any scheme, host or port but the one that the user named.
func stayOnServer(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	switch {
	case next.URL.Scheme != first.Scheme || next.URL.Host != first.Host:
		return fmt.Errorf("it redirects to %s://%s, which is not followed; if that is Prometheus, give its URL", next.URL.Scheme, next.URL.Host)
	case len(earlier) >= maxRedirects:
		return errors.New("it redirects without end")
	default:
		return nil
	}
}
