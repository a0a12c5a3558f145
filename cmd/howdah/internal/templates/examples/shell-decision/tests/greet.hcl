run "accepts_the_expected_greeting" {
  use = workflow.greet

  mock {
    step     = step.say
    captured = { my_output = "Hello Oozie" }
  }

  assert { condition = step.say.args == ["Hello Oozie"] }
  assert { condition = job.status == "SUCCEEDED" }
}

run "rejects_another_greeting" {
  use    = workflow.greet
  params = { greeting = "Goodbye" }

  mock {
    step     = step.say
    captured = { my_output = "Goodbye" }
  }

  assert { condition = job.status == "KILLED" && step.is_greeting.failed }
  assert {
    condition     = strcontains(job.message, "but was [Goodbye]")
    error_message = "The kill message must quote the script's output."
  }
}

run "skips_the_check_if_the_script_fails" {
  use            = workflow.greet
  fail_each_step = true

  mock {
    step     = step.say
    captured = { my_output = "Hello Oozie" }
  }

  assert { condition = job.status == "KILLED" && !step.is_greeting.ran }
}
