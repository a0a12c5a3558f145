# A log parser: a main class with positional arguments, a jar that it depends on and a native library.
#
#   howdah run parse --target cluster --param log=/logs/app.log --wait
#   howdah job list parse --target cluster

project "log-parser" {}

design "java" "parse" {
  description = "Turns a Log4j log into a table of events"
  owner       = "operations"

  param "log" {
    description = "The log file"
  }
  param "output" {
    default = "/user/${wf::user()}/events/${wf::id()}"
  }
  param "pattern" {
    description = "The conversion pattern that wrote the log"
    default     = "%d{dd MMM,HH:mm:ss} %C{3} - %m%n"
  }
  param "filter" {
    description = "Keep only the lines that hold this text"
    default     = ""
  }

  jar        = "lib/log-parser.jar"
  libs       = ["lib/log-layout.jar", "lib/*.so"]
  main_class = "org.example.LogParser"
  args       = [param.log, param.output, param.pattern, param.filter]

  prepare {
    delete = [param.output]
  }
}
