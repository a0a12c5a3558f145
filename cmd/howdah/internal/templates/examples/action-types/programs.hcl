design "java" "java" {
  description = "Runs a main class and captures a value"

  param "name" { default = "Oozie" }

  jar            = "lib/greeting.jar"
  main_class     = "org.example.Greeting"
  args           = [param.name, "Hadoop"]
  capture_output = true
}

design "shell" "shell" {
  description = "Runs a shipped script and captures what it prints"

  script         = "scripts/count.sh"
  args           = ["one", "two words"]
  env            = { GREETING = "Hello Oozie" }
  capture_output = true
}

design "ssh" "ssh" {
  description = "Runs a command on a host that the Oozie server can log in to"

  param "host" { default = "127.0.0.1" }

  user           = wf::user()
  host           = param.host
  command        = "echo"
  args           = ["greeting=Hello Oozie"]
  capture_output = true
}

design "email" "email" {
  description = "Sends a mail"

  param "to" {}

  to      = [param.to]
  subject = "Greetings from ${wf::name()}"
  body    = "Sent by job ${wf::id()}."
}

design "git" "git" {
  description = "Copies a Git repository to HDFS"

  param "repository" {}

  uri         = param.repository
  branch      = "main"
  destination = "${local.output}/git"
}

# Represents an action type that a site has added to its server.
design "custom" "custom" {
  description = "Gives Oozie an action element as it is"

  xml = <<-XML
    <shell xmlns="uri:oozie:shell-action:0.3">
      <exec>echo</exec>
      <argument>greeting=Hello Oozie</argument>
      <capture-output/>
    </shell>
  XML
}
