// cert-manager's controllers as one test program. Its own main is not a published Go module,
// so this one starts the same controllers from the library.
//
// Usage: KUBECONFIG=FILE cert-manager [--enable-gateway-api] NAMESERVER:PORT
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"time"

	"github.com/cert-manager/cert-manager/pkg/controller"
	_ "github.com/cert-manager/cert-manager/pkg/controller/acmechallenges"
	_ "github.com/cert-manager/cert-manager/pkg/controller/acmeorders"
	gateways "github.com/cert-manager/cert-manager/pkg/controller/certificate-shim/gateways"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificate-shim/ingresses"
	listenersets "github.com/cert-manager/cert-manager/pkg/controller/certificate-shim/listenerset"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/acme"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	_ "github.com/cert-manager/cert-manager/pkg/controller/clusterissuers"
	_ "github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/acme"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"
	"github.com/cert-manager/cert-manager/pkg/logs"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	flags := flag.NewFlagSet("cert-manager", flag.ExitOnError)
	servesGateways := flags.Bool("enable-gateway-api", false, "serve Gateways and ListenerSets")
	flags.Parse(os.Args[1:])

	options := controller.ContextOptions{Kubeconfig: os.Getenv("KUBECONFIG")}
	options.KubernetesAPIQPS, options.KubernetesAPIBurst = 100, 100
	options.EnableGatewayAPI, options.EnableGatewayAPIListenerSet = *servesGateways, *servesGateways
	options.ClusterResourceNamespace = "cert-manager"
	options.MaxConcurrentChallenges = 60
	options.HTTP01SolverImage = "solver"
	options.HTTP01SolverNameservers, options.DNS01Nameservers = flags.Args(), flags.Args()
	options.DNS01CheckRetryPeriod = time.Second
	options.DefaultIssuerKind, options.DefaultIssuerGroup = "Issuer", "cert-manager.io"
	options.DefaultIssuerName, options.DefaultAutoCertificateAnnotations = "default", []string{"kubernetes.io/tls-acme"}
	options.CopiedAnnotationPrefixes = []string{"*", "-kubectl.kubernetes.io/"}
	options.CertificateRequestMinimumBackoffDuration = time.Hour
	options.CertificateRequestMaximumBackoffDuration = 32 * time.Hour

	forever := logs.NewContext(context.Background(), logs.Log)
	factory := must(controller.NewContextFactory(forever, options))
	for name, build := range controller.Known() {
		if !*servesGateways && (name == gateways.ControllerName || name == listenersets.ControllerName) {
			continue
		}
		one := must(build(factory))
		// A challenge holds its worker while it waits, so few workers would slow the tests down.
		go func() { log.Fatal(one.Run(16, forever)) }()
	}
	shared := must(factory.Build())
	shared.SharedInformerFactory.Start(nil)
	shared.KubeSharedInformerFactory.Start(nil)
	shared.HTTP01ResourceMetadataInformersFactory.Start(nil)
	shared.GWShared.Start(nil)
	select {}
}
