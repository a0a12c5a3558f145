run "parses_the_previous_hour" {
  use       = coordinator.hourly
  variables = { logs = "/logs", start = "2027-01-01T00:00Z" }
  at        = "2027-02-01T00:00Z"

  assert { condition = length(input.hour) == 1 && endswith(input.hour[0], "/logs/2027-01-31T23") }
  assert { condition = slice(step.parse.args, 0, 2) == ["${input.hour[0]}/app.log", "${input.hour[0]}/events"] }
}

run "replaces_the_events_and_keeps_the_log" {
  use    = design.parse
  params = { log = "/logs/hour/app.log", output = "/logs/hour/events", filter = "ERROR" }
  files  = { "/logs/hour/app.log" = "", "/logs/hour/events/part-0" = "" }

  assert { condition = step.parse.args[3] == "ERROR" }
  assert { condition = contains(job.files, "/logs/hour/app.log") && !contains(job.files, "/logs/hour/events/") }
}

run "reports_the_exception" {
  use    = design.parse
  params = { log = "/logs/hour/app.log" }

  mock {
    step  = step.parse
    error = { message = "Unparsable line 7" }
  }

  assert { condition = job.status == "KILLED" && job.message == "parse failed: Unparsable line 7" }
}
