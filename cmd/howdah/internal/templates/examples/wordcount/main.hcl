# Counts words with a mapper and a reducer class, and no driver.
#
#   howdah apply --target cluster
#   howdah run wordcount --target cluster --param input=/data/books --wait
#   howdah job output wordcount --target cluster --print

project "wordcount" {
  lib_layout = "classic" # lib/WordCount.jar in the directory of workflow.xml
}

variable "queue" {
  type    = string
  default = "default"
}

design "mapreduce" "wordcount" {
  description = "Counts the words in a directory of text files"
  owner       = "analytics"

  param "input" {
    description = "A directory of text files"
  }
  param "output" {
    description = "The directory for the counts, which is replaced"
    default     = "/user/${wf::user()}/wordcount-output"
  }

  jar                = "lib/WordCount.jar"
  mapper             = "org.example.WordCount$Split"
  combiner           = "org.example.WordCount$Sum"
  reducer            = "org.example.WordCount$Sum"
  output_key_class   = "org.apache.hadoop.io.Text"
  output_value_class = "org.apache.hadoop.io.IntWritable"
  input_dir          = param.input
  output_dir         = param.output
  queue              = var.queue

  prepare {
    delete = [param.output]
  }
}
