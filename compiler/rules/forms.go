package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/dpflow/dpflow/model"
)

var bucketName = Rule{
	ID: "bucket-name", Severity: model.Error, Source: apiReference + "ClusterConfig, ExecutionConfig",
	Why:   "A staging or temp bucket is given by its bare name. Dataproc refuses a gs:// URI or a folder there.",
	frame: inCluster,
	example: `
-staging_bucket = "gs://acme-staging"
+staging_bucket = "acme-staging"`,
	references: func(all *references) {
		for _, r := range all.list {
			if r.to != aBucket || !strings.ContainsAny(r.value, "/:") {
				continue
			}
			found := r.field().report("%q is not the bare name of a bucket", r.value).
				advise("Dataproc would refuse it. Write the name alone, with no gs:// and no folder.")
			switch name, folder, _ := strings.Cut(strings.TrimPrefix(r.value, "gs://"), "/"); {
			case name == "" || strings.Contains(name, ":"):
			case folder == "":
				found.fix(name)
			default:
				found.offer(name)
			}
		}
	},
}

var resourceName = Rule{
	ID: "resource-name", Severity: model.Error, Source: apiReference + "AutoscalingConfig, MetastoreConfig, SparkHistoryServerConfig, GceClusterConfig, NodeInitializationAction",
	Why:   "Some fields take only one form of name. Policies, metastores, history servers and KMS keys need full resource names, scopes need URLs, and init scripts and Kerberos files need gs:// URIs. The attributes autoscaling, metastore, history_server and scopes expand a short name for you.",
	frame: inCluster,
	example: `
-kms_key = "etl"
+kms_key = "projects/acme-prod/locations/us-central1/keyRings/data/cryptoKeys/etl"`,
	references: func(all *references) {
		for _, r := range all.list {
			checkReferenceForm(r)
		}
	},
}

func checkReferenceForm(r reference) {
	const help = "Dataproc would refuse it. Write it as %s."
	switch form := r.to.fullName(); {
	case form != "" && !r.hasForm(form) && (r.to != aKey || r.part("cryptoKeyVersions") == ""):
		found := r.field().report("%q is not the full name of the %s", r.value, r.to).advise(help, form)
		if env := r.holder.plan.Env; env.Project != "" && env.Region != "" && !strings.Contains(r.value, "/") && strings.Count(form, "/") == 5 {
			found.offer(strings.NewReplacer("PROJECT", env.Project, "REGION", env.Region, "NAME", r.value).Replace(form))
		}
	case r.to == anObject && !isObjectURI(r.value):
		r.field().report("%q is not a file in Cloud Storage", path.Base(r.value)).advise(help, "gs://BUCKET/PATH")
	case r.to == aScope && !strings.Contains(r.value, "://") && !slices.Contains([]string{"openid", "email", "profile"}, r.value):
		r.field().report("scope %q is not a URL", r.value).advise(help, "https://www.googleapis.com/auth/NAME")
	case r.to == aSubnet && r.part("networks") != "":
		r.field().report("%q is a network, not a subnet", r.value).advise("Dataproc would refuse it. Name a subnet, or set «network|networkUri» instead.")
	case r.to == aNetwork && r.part("subnetworks") != "":
		r.field().report("%q is a subnet, not a network", r.value).advise("Dataproc would refuse it. Set «subnet|subnetworkUri» instead.")
	case r.to == aZone && isRegion(path.Base(r.value)):
		r.field().report("%q is a region, not a zone", path.Base(r.value)).
			advise("Dataproc would refuse it. Add the zone's letter, or leave the zone out for the service to pick.")
	}
}

func isObjectURI(uri string) bool {
	rest, ok := strings.CutPrefix(uri, "gs://")
	bucket, name, _ := strings.Cut(rest, "/")
	return ok && bucket != "" && name != ""
}

var serviceAccount = Rule{
	ID: "service-account-form", Severity: model.Warning, Source: docs + "concepts/configuring-clusters/service-accounts",
	Why:   "A service account is given by its email address. Its short name alone is unlikely to be found.",
	frame: inCluster,
	example: `
-service_account = "etl"
+service_account = "etl@acme-prod.iam.gserviceaccount.com"`,
	references: func(all *references) {
		if r, ok := all.find(aServiceAccount); ok && !strings.Contains(r.value, "@") && r.value != "default" {
			r.field().report("service account %q is not an email address", r.value).advise("Write it as NAME@PROJECT.iam.gserviceaccount.com.")
		}
	},
}

var autoZoneName = Rule{
	ID: "auto-zone-name", Severity: model.Error, Source: apiReference + "InstanceGroupConfig, AcceleratorConfig",
	Why:   "When Dataproc picks the zone, machine and GPU types must be short names. A longer name holds a zone of its own.",
	frame: inCluster,
	example: `
-workers { machine = "projects/acme-prod/zones/us-central1-a/machineTypes/n2-standard-4" }
+workers { machine = "n2-standard-4" }`,
	references: func(all *references) {
		if _, zoned := all.find(aZone); zoned {
			return
		}
		for _, r := range all.list {
			if (r.to == aMachine || r.to == aGPU) && r.part("zones") != "" {
				r.field().report("the cluster has no zone, so the %s must be a short name", r.to).
					advise("Dataproc would refuse it. Write %q, or set «zone|zoneUri».", path.Base(r.value)).offer(path.Base(r.value))
			}
		}
	},
}
