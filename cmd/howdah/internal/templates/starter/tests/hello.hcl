# `howdah test` runs this on a simulated Oozie.
run "passes_the_name_to_the_script" {
  use    = design.hello
  params = { name = "World" }

  assert {
    condition     = job.status == "SUCCEEDED" && step.hello.args == ["World"]
    error_message = "The script must receive the name as its only argument."
  }
}
