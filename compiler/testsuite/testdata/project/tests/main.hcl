run "retries_until_success" {
  use    = design.load
  params = { table = "orders" }
  mock {
    step  = step.load
    error = { attempts = 2 }
  }
  assert { condition = job.status == "SUCCEEDED" && step.load.attempts == 3 && !step.load.failed }
}

run "does_not_retry_another_code" {
  use    = design.load
  params = { table = "orders" }
  mock {
    step  = step.load
    error = { code = 3, attempts = 1 }
  }
  assert { condition = job.status == "KILLED" && step.load.attempts == 1 && step.load.ran && step.load.failed }
}

run "key_is_not_written" {
  use   = workflow.parent
  files = { "/data/tmp/work/" = "", "/data/keep" = "" }
  mock {
    step     = step.child.step.probe
    captured = { rows = null }
  }
  assert { condition = step.child.step.probe.captured["rows"] == "" && step.child.step.probe.captured == {} }
  assert { condition = !step.child.step.load.ran && step.child.step.load.args == null }
  assert { condition = step.child.step.load.attempts == 0 && step.child.job.params == { table = "orders" } }
  assert { condition = step.is_full.ran && step.is_full.failed && !step.audit.ran }
  assert { condition = job.params == { full = false, filter = "" } && job.params.output == null }
  assert { condition = job.files == ["${local.root}/tmp/", "/data/", "/data/keep"] }
  assert { condition = step.copy["eu"]["a[0]"].args == ["a[0]", "/user/tester/out", ""] }
  assert { condition = step.copy["us"]["b"].env == { MODE = "fast" } && step.copy["us"]["b"].env != {} }
}

run "step_of_sub_workflow_fails" {
  use = workflow.parent
  mock {
    step     = step.child.step.probe
    captured = { rows = 5 }
  }
  mock {
    step  = step.child.step.load
    error = { message = "disk full" }
  }
  assert { condition = step.child.failed && step.child.job.status == "KILLED" && step.clean.ran }
  assert { condition = step.child.job.message == "load failed: disk full" }
  assert { condition = step.child.step.probe.captured["rows"] == 5 && step.child.step.probe.captured.rows > 4 }
}

run "specific_mock_takes_precedence" {
  use       = workflow.parent
  params    = { full = true }
  variables = { regions = ["apac", "eu"], audit = true }
  mock {
    step     = step.child.step.probe
    captured = { rows = 5 }
  }
  mock { step = step.copy["eu"] }
  mock {
    step  = step.copy
    error = {}
  }
  assert { condition = !step.is_full.failed && job.params.full && !step.audit.ran }
  dynamic "assert" {
    for_each = var.regions
    content {
      condition = alltrue([for s in step.copy[assert.value] : s.failed == (assert.value == "apac")])
    }
  }
}

run "every_failure_cleans_up" {
  use            = workflow.parent
  variables      = { audit = true, regions = ["apac", "eu"] }
  fail_each_step = true
  mock {
    step     = step.child.step.probe
    captured = { rows = 5 }
  }
  assert { condition = job.status == "KILLED" && step.clean.ran }
}

run "default_error_of_shell" {
  use            = workflow.explicit
  params         = { mode = "b" }
  fail_each_step = true
  assert { condition = job.message == "1" && step.copy.failed }
}

run "member" {
  use   = bundle.all.member.table["items"]
  at    = "2027-01-10T01:00"
  files = { "/events/20270107/_SUCCESS" = "" }
  assert { condition = nominal_time == "2027-01-10T00:00Z" && step.load.args == ["items_20270110"] }
  assert { condition = toset([for uri in input.week : basename(uri)]) == ["20270108", "20270109"] }
  assert { condition = basename(input.newest[0]) == "20270107" && basename(output.today[0]) == "20270110" }
}

run "member_waits" {
  use    = bundle.all.member.table["orders"]
  at     = "2027-01-10T00:00Z"
  params = { table = "other" }
  assert { condition = job.status == "WAITING" && !step.load.ran && job.params.table == null }
}

run "external_workflow" {
  use = coordinator.external
  at  = "2027-01-06T01:00Z"
  assert { condition = job.params.day == "2027-01-06" }
}

run "instance_in_module" {
  use = module.reports["sales"].design.report["csv"]
  assert { condition = step.report.args == ["sales", "csv"] }
}
