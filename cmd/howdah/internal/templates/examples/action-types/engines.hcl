design "pig" "pig" {
  description = "Writes the input in capitals"

  script        = "scripts/upper.pig"
  script_params = { INPUT = local.input, OUTPUT = "${local.output}/pig" }

  prepare { delete = ["${local.output}/pig"] }
}

design "hive" "hive" {
  description = "Measures the lines of the input, with the Hive command line"

  script        = "scripts/lengths.hql"
  script_params = { INPUT = local.input, OUTPUT = "${local.output}/hive" }
}

design "hive2" "hive2" {
  description = "Measures the lines of the input, with Beeline"

  param "jdbc_url" {
    description = "With no host, HiveServer2 runs inside the action"
    default     = "jdbc:hive2://"
  }

  jdbc_url      = param.jdbc_url
  script        = "scripts/lengths.hql"
  script_params = { INPUT = local.input, OUTPUT = "${local.output}/hive2" }
}

design "sqoop" "sqoop" {
  description = "Imports a table from a small HSQLDB database that is shipped with the job"

  command = "import --connect jdbc:hsqldb:file:shop --table ITEMS --where 'ID < 3' -m 1 --target-dir ${local.output}/sqoop"
  files   = ["scripts/shop.properties", "scripts/shop.script"]

  prepare { delete = ["${local.output}/sqoop"] }
}

design "spark" "spark" {
  description = "Writes the input in capitals"

  param "master" { default = "local[1]" }

  master     = param.master
  jar        = "lib/spark-upper.jar"
  main_class = "org.example.SparkUpper"
  conf       = { "spark.example.prefix" = "spark says:" }
  args       = [local.input, "${local.output}/spark"]

  prepare { delete = ["${local.output}/spark"] }
}
