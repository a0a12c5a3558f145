run "fs_publishes_under_the_final_name" {
  use   = design.fs
  files = { "${local.output}/fs/final/stale" = "" }

  assert { condition = contains(job.files, "${local.output}/fs/final/_READY") }
  assert { condition = !contains(job.files, "${local.output}/fs/final/stale") }
  assert { condition = !contains(job.files, "${local.output}/fs/draft/") }
}

run "shell_receives_its_arguments_unsplit" {
  use = design.shell

  assert { condition = step.shell.args == ["one", "two words"] && step.shell.env == { GREETING = "Hello Oozie" } }
}

run "email_names_the_job" {
  use    = design.email
  params = { to = "team@example.org" }

  assert { condition = step.email.to == ["team@example.org"] && step.email.subject == "Greetings from email" }
}

run "pig_reads_and_writes_under_the_data_directory" {
  use       = design.pig
  variables = { data = "/data/demo" }

  assert { condition = step.pig.script_params == { INPUT = "/data/demo/input", OUTPUT = "/data/demo/output/pig" } }
}

run "mapreduce_deletes_only_its_own_output" {
  use   = design.mapreduce
  files = { "${local.output}/mapreduce/part-r-00000" = "", "${local.output}/pig/part-m-00000" = "" }

  assert { condition = !contains(job.files, "${local.output}/mapreduce/") }
  assert { condition = contains(job.files, "${local.output}/pig/part-m-00000") }
}
