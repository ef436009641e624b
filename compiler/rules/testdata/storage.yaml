# allow: version-unpinned batch-no-ttl batch-no-executor-cap cluster-no-idle-limit init-no-timeout hive-no-metastore
config:
  configBucket: My Bucket # want bucket-name "holds 'M'"
  tempBucket: acme- # want bucket-name "ends in '-'"
  initializationActions:
  - executableFile: gs://MyBucket/a.sh # want bucket-name
  - executableFile: https://example.com/a.sh?key=1 # want resource-name `"https://example.com/a.sh" is not`
  - executableFile: gs://b/a.sh,gs://b/b.sh # want resource-name "several files"
  - executableFile: gs://b/My Scripts/A,b.sh
  softwareConfig:
    properties:
      spark:spark.eventLog.dir: mybucket/logs # want file-doubtful "relative path"
      spark:spark.history.fs.logDirectory: gcs://b/*/logs # want file-uri "folder"
      hive:hive.metastore.warehouse.dir: gs://Lake/tables # want file-doubtful "Lake"
---
config:
  configBucket: 1_data.acme.example
  tempBucket: ab # want bucket-name "3 to 63"
  softwareConfig: {properties: {"spark:spark.eventLog.dir": "gs://b", "spark:spark.history.fs.logDirectory": "${spark.eventLog.dir}"}}
---
sparkBatch:
  mainClass: gs://b/a.jar # want file-type "not the name of a class"
  jarFileUris:
  - gs://b/a.jar,gs://b/b.jar # want file-uri "several"
  - gs://b/a.jar file:///b.jar # want file-uri "several"
  - gs://my bucket/a.jar # want bucket-name "holds ' '"
  - https://example.com/a.jar?from=https://example.org
  args:
  - --out=gs://b/a,gs://MyBucket/b # want file-doubtful "MyBucket"
  - gs://{Bucket}/a
  - copy gs://a to gs://b/c
runtimeConfig: {properties: {spark.eventLog.dir: "gs://Logs/a"}} # want bucket-name
---
placement: {clusterSelector: {clusterLabels: {a: b}}}
jobs:
- {stepId: one, sparkJob: {mainJarFileUri: "gs://b/a.py"}} # want file-type "PySpark job"
- {stepId: two, hiveJob: {queryFileUri: "gs://b/a.jar"}} # want file-type "a jar"
- {stepId: three, hadoopJob: {mainJarFileUri: "gs://b/a.sql"}} # want file-type "SQL script"
- {stepId: four, flinkJob: {mainClass: app.jar}} # want file-type "class"
- {stepId: five, sparkJob: {mainClass: com/acme/Main}} # want file-type "class"
- {stepId: six, pysparkJob: {mainPythonFileUri: "gs://b/a.py", jarFileUris: ["gs://b/lib.py"]}} # want file-doubtful "pythonFileUris"
- {stepId: bare, sparkJob: {mainJarFileUri: "gs://b/app"}}
- {stepId: nested, sparkJob: {mainClass: com.acme.jar.Main$Inner}}
- {stepId: slashes, hadoopJob: {mainClass: com/acme/Main}}
- {stepId: embedded, pigJob: {queryFileUri: "gs://b/a.py"}}
