run "replaces_the_previous_output" {
  use    = design.wordcount
  params = { input = "/data/books", output = "/data/counts" }
  files  = { "/data/books/a.txt" = "to be", "/data/counts/part-r-00000" = "be 1" }

  assert { condition = endswith(step.wordcount.output_dir, "/data/counts") }
  assert {
    condition     = job.files == ["/data/", "/data/books/", "/data/books/a.txt"]
    error_message = "MapReduce requires that the output directory does not exist, and the input must remain."
  }
}

run "writes_to_the_home_directory_by_default" {
  use    = design.wordcount
  params = { input = "/data/books" }

  assert { condition = endswith(step.wordcount.output_dir, "/user/${target.user}/wordcount-output") }
}

run "uses_the_configured_queue" {
  use       = design.wordcount
  variables = { queue = "analytics" }
  params    = { input = "/data/books" }

  assert { condition = step.wordcount.queue == "analytics" }
}
