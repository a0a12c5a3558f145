# A Java word count on OpenStack Swift. The password is in no built file: `howdah run`
# prompts for it without echo, or reads it from HOWDAH_PARAM_password.

project "swift-wordcount" {}

variable "service" {
  description = "The name under which Hadoop's fs.swift.service.* settings know the store"
  type        = string
  default     = "objects"
}

design "java" "wordcount" {
  description = "Counts the words of an object in Swift"
  owner       = "analytics"

  param "input" { default = "swift://books.${var.service}/input.txt" }
  param "output" { default = "swift://books.${var.service}/counts.txt" }
  param "username" {}
  param "password" { sensitive = true }

  jar        = "lib/swift-wordcount.jar"
  main_class = "org.example.SwiftWordCount"
  java_opts  = ["-Xmx256m", "-Dwordcount.service=${var.service}"]
  args       = [param.input, param.output]

  properties = {
    "fs.swift.service.${var.service}.username" = param.username
    "fs.swift.service.${var.service}.password" = param.password
  }
}
