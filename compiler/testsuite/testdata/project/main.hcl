variable "regions" {
  type    = set(string)
  default = ["eu", "us"]
}
variable "audit" { default = false }

locals { root = "/data" }

design "java" "load" {
  param "table" {}
  main_class = "org.example.Load"
  args       = [param.table]
  retry { max = 2 }
}

workflow "child" {
  param "table" {}
  step "shell" "probe" {
    command        = "probe"
    capture_output = true
  }
  step "design" "load" {
    when   = step.probe.captured["rows"] != ""
    use    = design.load
    params = { table = param.table }
  }
}

workflow "parent" {
  param "full" {
    type    = bool
    default = false
  }
  param "output" { default = "/user/${wf::user()}/out" }
  param "filter" { default = "" }

  step "workflow" "child" {
    use    = workflow.child
    params = { table = "orders" }
  }
  step "check" "is_full" {
    condition = param.full
    on_error  = "continue"
  }
  group "region" {
    for_each = var.regions
    step "shell" "copy" {
      for_each = toset(["a[0]", "b"])
      command  = "copy"
      args     = [each.key, param.output, param.filter]
      env      = { MODE = "fast" }
    }
  }
  step "shell" "audit" {
    when    = var.audit
    command = "audit"
  }
  always {
    step "fs" "clean" {
      delete { path = "${local.root}/tmp/work" }
    }
  }
}

workflow "explicit" {
  param "mode" {}
  first_step = decision.route

  decision "route" {
    case {
      condition = param.mode == "a"
      to        = step.copy
    }
    case {
      condition = param.mode == "b"
      to        = step.copy
    }
    default = end
  }
  step "shell" "copy" {
    command = "copy"
    ok      = end
    error   = kill.fail
  }
  kill "fail" { message = "${wf::errorCode("copy")}" }
}

dataset "events" {
  uri            = "/events/${instance.year}${instance.month}${instance.day}"
  every          = "1d"
  first_instance = "2027-01-01T00:00Z"
}

coordinator "nightly" {
  param "table" {}
  workflow = design.load
  every    = "1d"
  start    = "2027-01-05T01:00"
  timezone = "Europe/Berlin"

  input "week" {
    dataset = dataset.events
    from    = coord::current(-2)
    to      = coord::current(-1)
  }
  input "newest" {
    dataset = dataset.events
    at      = coord::latest(0)
  }
  output "today" { dataset = dataset.events }
  params = { table = "${param.table}_${nominal_time("yyyyMMdd")}" }
}

bundle "all" {
  member "table" {
    for_each = toset(["orders", "items"])
    use      = coordinator.nightly
    params   = { table = each.key }
  }
}

coordinator "external" {
  app_path = "/apps/other"
  every    = "1d"
  start    = "2027-01-05T01:00Z"
  params   = { day = nominal_time("yyyy-MM-dd") }
}

module "reports" {
  for_each = toset(["sales"])
  source   = "./reports"
  name     = each.key
}
