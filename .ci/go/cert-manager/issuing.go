// cert-manager stores a certificate in its Secret, and then marks the Certificate as issued. On a busy
// machine, its own cache can learn of the mark before it learns of the Secret. It then takes the Secret
// for missing, and orders the certificate again. That does a site no harm, but the tests count orders.
// So here the mark waits until the cache has the Secret. Nothing else about issuing is changed.
package main

import (
	"context"
	"time"

	"github.com/cert-manager/cert-manager/pkg/controller"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	"github.com/cert-manager/cert-manager/pkg/logs"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	clients "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// This runs after cert-manager has registered its issuing controller, and replaces that entry.
func init() {
	controller.Register(issuing.ControllerName, func(factory *controller.ContextFactory) (controller.Interface, error) {
		return controller.NewBuilder(factory, issuing.ControllerName).For(&issuingController{}).Complete()
	})
}

// cert-manager's issuing controller, with a client whose writes to Secrets wait for the cache.
type issuingController struct{ processor }

type processor interface {
	ProcessItem(context.Context, types.NamespacedName) error
}

func (c *issuingController) Register(ctx *controller.Context) (
	queue workqueue.TypedRateLimitingInterface[types.NamespacedName], synced []cache.InformerSynced, err error,
) {
	secrets := ctx.KubeSharedInformerFactory.Secrets().Lister()
	ctx.Client = client{ctx.Client, func(written *core.Secret) bool {
		cached, err := secrets.Secrets(written.Namespace).Get(written.Name)
		return err == nil && cached.ResourceVersion == written.ResourceVersion
	}}
	c.processor, queue, synced, err = issuing.NewController(logs.Log, ctx)
	return
}

type client struct {
	kubernetes.Interface
	isCached func(*core.Secret) bool
}

func (c client) CoreV1() clients.CoreV1Interface {
	return coreClient{c.Interface.CoreV1(), c.isCached}
}

type coreClient struct {
	clients.CoreV1Interface
	isCached func(*core.Secret) bool
}

func (c coreClient) Secrets(namespace string) clients.SecretInterface {
	return secretClient{c.CoreV1Interface.Secrets(namespace), c.isCached}
}

type secretClient struct {
	clients.SecretInterface
	isCached func(*core.Secret) bool
}

func (c secretClient) Apply(ctx context.Context, secret *apply.SecretApplyConfiguration, options meta.ApplyOptions) (*core.Secret, error) {
	written, err := c.SecretInterface.Apply(ctx, secret, options)
	if err != nil {
		return nil, err
	}
	// If a test changes or deletes the Secret meanwhile, the wait fails, and the controller tries again.
	return written, wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, 5*time.Second, true,
		func(context.Context) (bool, error) { return c.isCached(written), nil })
}
