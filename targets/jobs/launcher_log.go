package jobs

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/targets/yarn"
)

// A step's program shares its stdout and stderr with Oozie's launcher. The patterns here match what the launchers of
// Oozie 4.3 to 5.2 print around the program's output.
var (
	mainStartPattern   = regexp.MustCompile(`(?m)^>>> Invoking Main class now >>>\n\n?`)
	engineStartPattern = regexp.MustCompile(`(?m)^>>> Invoking \w+ (?:command line|class) now >>>\n\n?`)
	javaStartPattern   = regexp.MustCompile(`(?m)^(?:Java action arguments|Arguments) +:\n(?:.+\n)*\n`)
	stdoutEndPattern   = regexp.MustCompile(
		`\n?<<< Invocation of \w+ \w+ completed <<<\n|Intercepting System\.exit\(-?\d+\)\n|Failing Oozie Launcher, `)
	stderrEndPattern = regexp.MustCompile(
		`Intercepting System\.exit\(-?\d+\)\n|Failing Oozie Launcher, |Launcher AM execution failed\n`)
	// log4jStatusPattern matches what Log4j 2 prints about itself, because the launcher sets log4j.debug.
	log4jStatusPattern = regexp.MustCompile(`(?m)^(?:TRACE|DEBUG|INFO) StatusLogger .*\n`)
	// stderrPreamblePattern matches the warnings of logging libraries and of the application master's web server, and
	// what spark-submit prints because the launcher passes --verbose.
	stderrPreamblePattern = regexp.MustCompile(
		`^(?:SLF4J: .*\n|log4j:WARN .*\n|.* com\.(?:sun\.jersey|google\.inject)\..*\n[A-Z]+: .*\n|` +
			`(?s:Using properties file: .*?\nClasspath elements:\n)(?:.+\n)*\n*)*`)
	exceptionPattern = regexp.MustCompile(
		`(?s)Failing Oozie Launcher, .*?\n([\w$]+(?:\.[\w$]+)+(?::|\n).*?)\n*(?m:^Oozie Launcher(?:,| failed)|\z)`)
	// sparkApplicationPattern matches the lines in which spark-submit names its application.
	sparkApplicationPattern = regexp.MustCompile(`(?:Submitted application|Application report for) (application_\d+_\d+)`)
	exitStatusPattern       = regexp.MustCompile(`(?m)^Exit code of the Shell command (\d+)$`)
)

// startPatterns has, by action type, the launcher's last text before the program's. Other types have none of their own.
var startPatterns = map[string]*regexp.Regexp{
	"java": javaStartPattern, "pig": engineStartPattern, "hive": engineStartPattern, "hive2": engineStartPattern,
	"sqoop": engineStartPattern, "spark": engineStartPattern, "spark3": engineStartPattern,
}

// extractStdout returns the program's part of a launcher's stdout, which is "" if the program has not started.
func extractStdout(actionType string, log yarn.Log) string {
	if actionType == "shell" {
		return extractShellStdout(log.Text)
	}
	text := log.Text
	for _, pattern := range []*regexp.Regexp{mainStartPattern, startPatterns[actionType]} {
		if pattern == nil {
			continue
		}
		if match := pattern.FindStringIndex(text); match != nil {
			text = text[match[1]:]
		} else if !log.IsTruncated {
			return ""
		}
	}
	if match := stdoutEndPattern.FindStringIndex(text); match != nil {
		hasReturned := strings.Contains(text[match[0]:match[1]], "<<<")
		text = text[:match[0]]
		// Unless the program has returned, Oozie 5 first prints the exception of its reflective call.
		if i := strings.LastIndex(text, "java.lang.reflect.InvocationTargetException\n\tat "); i >= 0 && !hasReturned {
			text = text[:i]
		}
	}
	return text
}

func extractShellStdout(log string) string {
	var text strings.Builder
	for line := range strings.Lines(log) {
		if printed, isProgramLine := strings.CutPrefix(line, "Stdoutput "); isProgramLine {
			text.WriteString(printed)
		}
	}
	return text.String()
}

// extractStderr returns the program's part of a launcher's stderr.
func extractStderr(log yarn.Log) string {
	text := stderrPreamblePattern.ReplaceAllString(log4jStatusPattern.ReplaceAllString(log.Text, ""), "")
	if match := stderrEndPattern.FindStringIndex(text); match != nil {
		return text[:match[0]]
	}
	return text
}

// extractException returns the stack trace of the program's uncaught exception, which the launcher catches and prints
// to its stdout, or "". It omits an exception of the launcher that only reports an exit status.
func extractException(stdout yarn.Log) string {
	groups := exceptionPattern.FindStringSubmatch(stdout.Text)
	if groups == nil || strings.HasPrefix(groups[1], "org.apache.oozie.action.hadoop.LauncherMainException") {
		return ""
	}
	return groups[1] + "\n"
}

// extractExitStatus returns the exit status of a shell action's command, or 0.
func extractExitStatus(stdout yarn.Log) int {
	groups := exitStatusPattern.FindStringSubmatch(stdout.Text)
	if groups == nil {
		return 0
	}
	status, _ := strconv.Atoi(groups[1]) // An exit status does not overflow.
	return status
}

const (
	maxExcerptLines     = 10
	maxExcerptLineRunes = 300
)

var (
	stackFramePattern = regexp.MustCompile(`^\s+(?:at \S+\(.*\)|\.\.\. \d+ more)`)
	// routineLogPattern matches a log4j line below the level WARN.
	routineLogPattern = regexp.MustCompile(`^(?:\d.{0,80}\s)?(?:INFO|DEBUG|TRACE)\s`)
)

func selectFirstLines(text string) []string {
	lines := listRelevantLines(text)
	return lines[:min(len(lines), maxExcerptLines)]
}

func selectLastLines(text string) []string {
	lines := listRelevantLines(text)
	return lines[max(0, len(lines)-maxExcerptLines):]
}

// listRelevantLines returns the lines of text other than blank lines, routine log lines, and the frames of a Java
// stack trace after each exception's first.
func listRelevantLines(text string) (lines []string) {
	followsFrame := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		isFrame := stackFramePattern.MatchString(line)
		isRelevant := line != "" && !routineLogPattern.MatchString(line) &&
			(!isFrame || !followsFrame && !strings.HasSuffix(line, " more"))
		followsFrame = isFrame
		if !isRelevant {
			continue
		}
		if runes := []rune(line); len(runes) > maxExcerptLineRunes {
			line = string(runes[:maxExcerptLineRunes]) + "…"
		}
		lines = append(lines, line)
	}
	return lines
}
