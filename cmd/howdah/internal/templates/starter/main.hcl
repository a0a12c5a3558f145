project "starter" {}

# With no target block, Howdah deploys to the directory .howdah/local.
# For a cluster, fill this in:
#
# target "prod" {
#   root             = "hdfs://namenode.example.org:8020/apps/pipelines"
#   resource_manager = "yarn.example.org:8032"
#   oozie_url        = "http://oozie.example.org:11000/oozie"
# }

variable "queue" {
  description = "The YARN queue for every action"
  type        = string
  default     = "default"
}

defaults {
  queue = var.queue
}

design "shell" "hello" {
  description = "Greets someone"

  param "name" {
    description = "Whom to greet"
    default     = "Oozie"
  }

  script         = "scripts/hello.sh"
  args           = [param.name]
  capture_output = true
}
