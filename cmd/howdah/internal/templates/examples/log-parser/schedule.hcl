# The same parser on a schedule: each hour's log is parsed once it is complete.
#
#   howdah schedule hourly
#   howdah status hourly --target cluster

variable "logs" {
  description = "The directory that holds a directory of logs for each hour"
  type        = string
  default     = "/logs"
}

variable "start" {
  type    = string
  default = "2027-01-01T00:00Z"
}

variable "catch_up" {
  description = "Also parse the hours between the start and the first apply"
  type        = bool
  default     = false
}

dataset "logs" {
  uri            = "${var.logs}/${instance.year}-${instance.month}-${instance.day}T${instance.hour}"
  every          = "1h"
  first_instance = "2026-01-01T00:00Z"
}

coordinator "hourly" {
  description = "Parses the log of the hour before"
  owner       = "operations"

  workflow = design.parse
  every    = "1h"
  start    = var.start
  catch_up = var.catch_up

  input "hour" {
    dataset = dataset.logs
    at      = coord::current(-1)
  }

  params = {
    log    = "${input.hour}/app.log"
    output = "${input.hour}/events"
  }
}
