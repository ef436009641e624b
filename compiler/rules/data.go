package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/model"
)

var hiveNoMetastore = Rule{
	ID: "hive-no-metastore", Severity: model.Warning, Source: apiReference + "MetastoreConfig",
	Why: "A cluster keeps Hive's tables in a database on its own master, unless it is given a metastore. One that a run makes starts with no tables, and forgets those that the run creates.",
	example: withEnv + `cluster "etl" {
  image = "2.3-debian12"
+
+  metastore = "central"
}

pipeline "daily" {
  runs_on = cluster.etl
  job "hive" "load" { main = "gs://acme-lake/load.hql" }
}`,
	job: func(j *job) {
		if c := j.cluster; c != nil && c.ephemeral && j.usesTables() && !j.hasMetastore() {
			c.at("metastore_config.dataproc_metastore_service").report("a job uses Hive tables, but ‹the cluster› has no metastore").
				advise("Each run would start with no tables, and lose those that it makes. Set «metastore|metastoreConfig», or allow hive-no-metastore if they are meant for one run.").
				see(j.at(j.Name), "the job is here")
		}
	},
}

// usesTables goes by what can be seen. A Spark SQL script in a file may as well
// read paths and temporary views.
func (j *job) usesTables() bool {
	switch {
	case j.Kind == "hive" && len(j.Queries.Values) == 0:
		return true
	case j.Kind == "hive", j.Kind == "spark_sql" && len(j.Queries.Values) > 0:
		return slices.ContainsFunc(j.Queries.Values, func(query string) bool {
			words := " " + strings.Join(strings.Fields(strings.ToLower(query)), " ")
			return slices.ContainsFunc([]string{" create table ", " create external table ", " insert into ", " overwrite table ", " alter table ", " msck "},
				func(phrase string) bool { return strings.Contains(words, phrase) }) || j.Kind == "hive" && strings.Contains(words, " from ")
		})
	}
	return j.Properties.Get("spark.sql.catalogImplementation").Is("hive")
}

func (j *job) hasMetastore() bool {
	c := j.cluster
	for _, properties := range []map[string]string{c.Properties.Map, j.Properties.Map} {
		for key := range properties {
			if strings.HasSuffix(key, "hive.metastore.uris") || strings.HasSuffix(key, "javax.jdo.option.ConnectionURL") ||
				strings.HasSuffix(key, "metastore.client.factory.class") || strings.Contains(key, "spark.sql.catalog.") {
				return true
			}
		}
	}
	return c.api.GetMetastoreConfig() != nil || c.api.GetGceClusterConfig().GetMetadata()["hive-metastore-instance"] != "" ||
		slices.ContainsFunc(c.api.GetInitializationActions(), scriptNamed("metastore"))
}

// hdfs returns the first path in the text that lies on the job's own cluster,
// or "". One with a host lies elsewhere.
func (t *text) hdfs() string {
	_, rest, found := strings.Cut(t.value, "hdfs:/")
	if !found || t.job == nil || strings.HasPrefix(rest, "/") && !strings.HasPrefix(rest, "//") {
		return ""
	}
	if end := strings.IndexAny(rest, " \n'\",;)"); end >= 0 {
		rest = rest[:end]
	}
	return path.Clean("/" + rest)
}

var hdfsAutoscaled = Rule{
	ID: "hdfs-autoscaled", Severity: model.Warning, Source: autoscalingGuide,
	Why: "HDFS does not scale with a cluster. It lives on the primary workers, so those become the bottleneck as workers are added, and removing them puts its blocks at risk.",
	example: withEnv + `cluster "etl" {
  image       = "2.3-debian12"
  autoscaling = "burst"
}

pipeline "daily" {
  runs_on = cluster.etl
  job "pyspark" "load" {
    main = "gs://acme-lake/load.py"
-    args = ["hdfs:///sales"]
+    args = ["gs://acme-lake/sales"]
  }
}`,
	text: func(t *text) {
		if t.job == nil || t.job.cluster == nil || !t.job.cluster.Autoscaled {
			return
		}
		if folder := t.hdfs(); folder != "" {
			t.field().report("%s is in the HDFS of an autoscaled cluster", folder).
				advise("HDFS does not grow with the added workers. Keep the data in Cloud Storage.").
				see(t.job.cluster.at(policyURI), "the cluster is autoscaled here")
		}
	},
}

// hdfsUses holds the first use of each HDFS path in a pipeline, and of anything
// beneath each folder.
type hdfsUses struct{ exact, beneath map[string]hdfsUse }

type hdfsUse struct {
	stage *plan.Stage
	at    field
}

// add records a use, and returns an earlier one of the same data on another
// cluster.
func (u *hdfsUses) add(name string, use hdfsUse) (other hdfsUse, found bool) {
	if u.exact == nil {
		u.exact, u.beneath = map[string]hdfsUse{}, map[string]hdfsUse{}
	}
	consider := func(earlier hdfsUse) {
		if !found && earlier.stage != nil && !sameCluster(earlier.stage, use.stage) {
			other, found = earlier, true
		}
	}
	consider(u.beneath[name])
	for folder := name; folder != "/"; folder = path.Dir(folder) {
		consider(u.exact[folder])
		if u.beneath[folder].stage == nil {
			u.beneath[folder] = use
		}
	}
	if u.exact[name].stage == nil {
		u.exact[name] = use
	}
	return other, found
}

// sameCluster is true for two selectors, which may pick the same one.
func sameCluster(a, b *plan.Stage) bool {
	selects := func(s *plan.Stage) bool { return s.Template.GetPlacement().GetClusterSelector() != nil }
	return a == b || selects(a) && selects(b) && (a.Persistent == nil || b.Persistent == nil || a.Persistent == b.Persistent)
}

var hdfsAcrossStages = Rule{
	ID: "hdfs-across-stages", Severity: model.Warning, Source: docs + "concepts/workflows/overview",
	Why:   "HDFS belongs to one cluster, and goes when that is deleted. A job in another stage cannot read what was written there, and a batch has no HDFS at all.",
	frame: inPipeline,
	example: `
job "pyspark" "extract" {
  main = "gs://acme-lake/extract.py"
-  args = ["hdfs:///sales"]
+  args = ["gs://acme-lake/sales"]
}
job "pyspark" "load" {
  stage = "second"
  after = [job.extract]
  main  = "gs://acme-lake/load.py"
-  args  = ["hdfs:///sales"]
+  args  = ["gs://acme-lake/sales"]
}`,
	text: func(t *text) {
		j := t.job
		if j == nil || j.batch == nil && len(j.pipeline.api.Stages) == 1 {
			return
		}
		switch name := t.hdfs(); {
		case name == "":
		case j.batch != nil:
			t.field().report("%s is in HDFS, which a batch does not have", name).advise("Keep the data in Cloud Storage.")
		default:
			if other, found := j.pipeline.hdfs.add(name, hdfsUse{j.stage, t.field()}); found {
				t.field().report("%s is in HDFS, and stage %s uses it on another cluster", name, other.stage.ID).
					advise("Each cluster has an HDFS of its own. Hand the data over through Cloud Storage.").see(other.at, "the other stage uses it here")
			}
		}
	},
}
