project "analytics" {}              # optional; a root belongs to one project. Also: lib_layout, required_version

variable "queue" {                  # known at compile time
  type    = string
  default = "default"
}

target "prod" {
  root             = "hdfs://nameservice1/apps/analytics"
  resource_manager = "yarn-rm:8032"
  oozie_url        = "https://oozie.example.org:11443/oozie"
  variables        = { queue = "production" }
}

defaults {                          # for every action that takes them; `defaults "hive2" {}` for one type
  queue = var.queue
}

design "java" "wordcount" {         # one action, deployed as an application of its own
  description = "Counts words"
  owner       = "analytics"

  param "input" {}                  # known when a job is submitted; `howdah run` asks for it
  param "output" { default = "/user/${wf::user()}/counts" }

  jar        = "target/wordcount.jar"
  main_class = "org.example.WordCount"
  args       = [param.input, param.output]
  prepare { delete = [param.output] }
}

workflow "daily" {
  param "day" {}
  param "clicks" {}

  step "shell" "probe" {
    script         = "scripts/probe.sh"
    args           = [param.day]
    capture_output = true
  }

  step "check" "has_rows" {
    condition = step.probe.captured["rows"] > 0
    message   = "No rows for ${param.day}"
  }

  step "hive2" "load" {
    for_each      = toset(["eu", "us", "apac"])
    max_parallel  = 2
    jdbc_url      = "jdbc:hive2://hive.example.org:10000/default"
    script        = "sql/load.hql"
    script_params = { REGION = each.key, DAY = param.day }
  }

  step "design" "count" {
    after  = [step.has_rows]        # beside the loads, not after them
    use    = design.wordcount
    params = { input = param.clicks, output = "/reports/${param.day}" }
  }

  step "fs" "publish" {
    after = [step.load, step.count]
    when  = !fs::exists("/reports/${param.day}/_HOLD")
    touch { path = "/reports/${param.day}/_READY" }
  }

  on_failure {
    step "email" "page" {
      to      = ["oncall@example.org"]
      subject = "${wf::name()} failed at ${failure.step}"
      body    = failure.message
    }
  }
}

dataset "clicks" {
  uri            = "/data/clicks/${instance.year}/${instance.month}/${instance.day}/${instance.hour}"
  every          = "1h"
  first_instance = "2026-01-01T00:00Z"
}

coordinator "nightly" {
  workflow = workflow.daily         # or a design
  every    = "1d"
  start    = "2027-01-01T02:00"     # local to `timezone`, unless it ends in Z or an offset
  timezone = "Europe/Berlin"
  catch_up = false

  input "clicks" {
    dataset = dataset.clicks
    from    = coord::current(-24)
    to      = coord::current(-1)
  }

  params = {
    day    = nominal_time("yyyy-MM-dd")
    clicks = input.clicks
  }
}

bundle "analytics" {
  coordinators = [coordinator.nightly]
}
