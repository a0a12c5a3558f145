variable "name" {}

design "shell" "report" {
  for_each = toset(["pdf", "csv"])
  command  = "report"
  args     = [var.name, each.key]
}
