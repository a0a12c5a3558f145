# One design of each type. Those that read data take the text files in DATA/input,
# and write to DATA/output/TYPE.

project "action-types" {
  lib_layout = var.lib_layout
}

variable "lib_layout" {
  type    = string
  default = "pinned"
}

variable "data" {
  description = "A directory on HDFS to work in"
  type        = string
  default     = "/tmp/action-types"
}

locals {
  input  = "${var.data}/input"
  output = "${var.data}/output"
}
