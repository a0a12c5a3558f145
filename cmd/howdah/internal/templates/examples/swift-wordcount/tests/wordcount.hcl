run "configures_the_service" {
  use       = design.wordcount
  variables = { service = "archive" }
  params    = { username = "reader", password = "not-a-real-password" }

  assert { condition = step.wordcount.args == ["swift://books.archive/input.txt", "swift://books.archive/counts.txt"] }
  assert { condition = step.wordcount.properties["fs.swift.service.archive.username"] == "reader" }
  assert {
    condition     = step.wordcount.properties["fs.swift.service.archive.password"] == job.params.password
    error_message = "The password must reach the job as a Hadoop property."
  }
}
