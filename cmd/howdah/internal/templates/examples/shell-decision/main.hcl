# Runs a script, and fails the job unless its captured output has the expected value.
#
#   howdah apply --target cluster
#   howdah run greet --target cluster --wait
#   howdah run greet --target cluster --wait --param greeting=Goodbye

workflow "greet" {
  description = "Succeeds if a script prints the expected greeting"

  param "greeting" { default = "Hello Oozie" }

  step "shell" "say" {
    script         = "scripts/greet.sh"
    args           = [param.greeting]
    capture_output = true
  }

  step "check" "is_greeting" {
    condition = step.say.captured["my_output"] == "Hello Oozie"
    message   = "Incorrect output, expected [Hello Oozie] but was [${step.say.captured["my_output"]}]"
  }
}
