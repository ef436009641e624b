package rules

import (
	"slices"
	"strings"

	"github.com/dpflow/dpflow/internal/catalog"
	"github.com/dpflow/dpflow/internal/shape"
	"github.com/dpflow/dpflow/internal/units"
	"github.com/dpflow/dpflow/model"
)

const (
	allocationRatio = "spark.dynamicAllocation.executorAllocationRatio"
	shrinkRatio     = "spark.decommission.maxRatio"
	// smallestHeapMB is one and a half times the memory that Spark reserves.
	smallestHeapMB = 450
)

var propertyValue = Rule{
	ID: "property-value", Severity: model.Error, Source: sparkManual + " and " + serverlessGuide,
	Why:   "Spark fails as it starts on a value that it cannot read. Sizes are whole numbers with a unit, such as 1536m; counts are whole numbers, switches true or false, and the allocation ratio at most 1.",
	frame: inJob,
	example: `
-properties = { "spark.executor.memory" = "1.5g" }
+properties = { "spark.executor.memory" = "1536m" }`,
	property: func(p *property) {
		// Spark fills in ${...} from other properties and the environment.
		if p.spark == "" || strings.Contains(p.value, "${") {
			return
		}
		if wanted := wantedValue(p.spark, shape.Property{Value: p.value, Set: true}, p.job != nil && p.job.batch != nil); wanted != "" {
			found := p.field().report("%s is %q, and must be %s", p.spark, p.value, wanted).advise("The job would fail as it starts.")
			if bytes, err := units.ParseSize(p.value); err == nil && wanted == aSize && bytes%units.MB == 0 {
				found.advise("The job would fail as it starts. Write %q.", units.SparkSize(bytes)).fix(units.SparkSize(bytes))
			}
		}
	},
}

const aSize = "a whole number with a unit, such as 8g or 1536m"

// wantedValue says what a property's value should be, or returns "" if it is.
func wantedValue(name string, value shape.Property, serverless bool) string {
	unless := func(ok bool, wanted string) string {
		if ok {
			return ""
		}
		return wanted
	}
	oneOf := func(words ...string) string {
		return unless(!serverless || slices.ContainsFunc(words, value.Is), strings.Join(words, " or "))
	}
	switch name {
	case "spark.executor.memory", "spark.driver.memory":
		if mb, ok := value.MB(); ok {
			return unless(mb >= smallestHeapMB || serverless, "at least 450m")
		}
		return aSize
	case "spark.executor.memoryOverhead", "spark.driver.memoryOverhead", shape.PySparkMemory, shape.OffHeapSize, "spark.yarn.am.memory",
		"spark.driver.maxResultSize", "spark.kryoserializer.buffer.max", "spark.sql.files.maxPartitionBytes", "spark.sql.adaptive.advisoryPartitionSizeInBytes",
		"spark.dataproc.driver.disk.size", "spark.dataproc.executor.disk.size":
		_, ok := value.MB()
		return unless(ok || value.Value == "-1", aSize)
	case "spark.executor.cores", "spark.driver.cores", "spark.task.cpus", "spark.default.parallelism", "spark.sql.shuffle.partitions":
		n, ok := value.Int()
		return unless(ok && n > 0, "a whole number above 0")
	case shape.Instances, shape.MinExecutors, shape.InitialExecutors, shape.MaxExecutors:
		n, ok := value.Int()
		return unless(ok && n >= 0, "a whole number")
	case shape.DynamicAllocation, shape.OffHeapEnabled, "spark.sql.adaptive.enabled", "spark.eventLog.enabled", "spark.speculation",
		"spark.sql.adaptive.coalescePartitions.enabled", "spark.sql.adaptive.skewJoin.enabled",
		"spark.dynamicAllocation.diagnosis.enabled", "spark.reducer.fetchMigratedShuffle.enabled":
		_, ok := value.Bool()
		return unless(ok, "true or false")
	case allocationRatio, "spark.memory.fraction", "spark.memory.storageFraction":
		ratio, ok := value.Float()
		return unless(ok && ratio >= 0 && ratio <= 1, "from 0 to 1")
	case shape.Tier, "spark.dataproc.driver.compute.tier", "spark.dataproc.driver.disk.tier", "spark.dataproc.executor.compute.tier", "spark.dataproc.executor.disk.tier":
		return oneOf("standard", "premium")
	case "spark.dynamicAllocation.profile":
		return oneOf("performance", "cost")
	case "spark.dataproc.scaling.version":
		return oneOf("1", "2")
	case shape.MemoryShape:
		return oneOf("highmem", "standard")
	}
	return ""
}

var executorCounts = Rule{
	ID: "executor-count", Severity: model.Error, Source: serverlessGuide,
	Why:   "A batch has 2 to 2000 executors. Anywhere, the fewest and the first executors may be no more than the most.",
	frame: inServerless,
	example: `
executors {
-  min = 1
+  min = 2
  max = 20
}`,
	batch: func(b *batch) {
		for _, name := range [...]string{shape.Instances, shape.MinExecutors, shape.InitialExecutors, shape.MaxExecutors} {
			count := b.setting(name)
			if n, ok := count.Int(); ok && b.judged && n >= 0 && (n < catalog.MinExecutors || n > catalog.MaxExecutors) {
				count.field().report("%s is %d, but a batch has %d to %d executors", name, n, catalog.MinExecutors, catalog.MaxExecutors).advise("Dataproc would refuse it.")
			}
		}
	},
	job: func(j *job) {
		if j.batch != nil || j.Spark() {
			j.judgeProperties(func() { checkExecutorOrder(j) })
		}
	},
	cluster: func(c *cluster) {
		if j := c.ownJob(); j != nil {
			checkExecutorOrder(j)
		}
	},
}

func checkExecutorOrder(j *job) {
	ceiling := j.setting(shape.MaxExecutors)
	most, ok := ceiling.Int()
	if !ceiling.Set && j.batch != nil && j.batch.judged && !j.partial {
		most, ok = defaultMaxExecutors, true
	}
	enabled := j.setting(shape.DynamicAllocation)
	if !ok || most < 0 || j.batch != nil && most < catalog.MinExecutors || enabled.Is("false") {
		return
	}
	for _, name := range [...]string{shape.MinExecutors, shape.InitialExecutors, shape.Instances} {
		count := j.setting(name)
		if n, ok := count.Int(); ok && n > most {
			count.field().report("%s is %d, above the most of %d executors", name, n, most).
				advise("Spark would refuse to start. Lower it, or raise %s.", shape.MaxExecutors).
				see(ceiling.field(), "the most is set here").given(ceiling.field(), enabled.field())
		}
	}
}
