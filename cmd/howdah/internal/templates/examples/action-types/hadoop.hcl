design "mapreduce" "mapreduce" {
  description = "Counts words with Hadoop's own mapper and reducer"

  mapper             = "org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper"
  reducer            = "org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer"
  output_key_class   = "org.apache.hadoop.io.Text"
  output_value_class = "org.apache.hadoop.io.IntWritable"
  input_dir          = local.input
  output_dir         = "${local.output}/mapreduce"

  prepare { delete = ["${local.output}/mapreduce"] }
}

design "streaming" "streaming" {
  description = "Lists the distinct words, with a shipped script as the mapper"

  mapper     = "sh words.sh"
  reducer    = "uniq"
  files      = ["scripts/words.sh"]
  input_dir  = local.input
  output_dir = "${local.output}/streaming"

  prepare { delete = ["${local.output}/streaming"] }
}

design "distcp" "distcp" {
  description = "Copies the input"

  args = ["-m", "1", local.input, "${local.output}/distcp"]

  prepare { delete = ["${local.output}/distcp"] }
}

design "fs" "fs" {
  description = "Publishes a directory under its final name"

  delete { path = "${local.output}/fs" }
  mkdir { path = "${local.output}/fs/draft" }
  touch { path = "${local.output}/fs/draft/_READY" }
  move {
    source      = "${local.output}/fs/draft"
    destination = "${local.output}/fs/final"
  }
  chmod {
    path        = "${local.output}/fs/final"
    permissions = "750"
  }
}
