package yarn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/net/html"
)

// Before Hadoop 3.3 the history server has no REST resource for aggregated logs. Its HTML page has the same structure
// in every version, and for both file formats.

// getHistoryTimeout returns the response timeout for the history server, which reads from HDFS before it responds.
func (c *Client) getHistoryTimeout() time.Duration { return 3 * c.responseTimeout }

func (c *Client) readAggregatedLog(ctx context.Context, container *Container, stream Stream, maxBytes int) (Log, error) {
	page, err := c.findLogPage(ctx, container)
	if err != nil {
		return Log{}, err
	}
	response, err := c.send(ctx, request{
		base: page, path: []string{string(stream)}, query: url.Values{"start": {strconv.Itoa(-maxBytes)}},
		accept: "text/html", timeout: c.getHistoryTimeout(),
	})
	if err != nil {
		return Log{}, err
	}
	defer response.Body.Close()
	log, err := parseLogPage(response.Body, maxBytes)
	if err != nil {
		return Log{}, fmt.Errorf("the aggregated log on %s: %w", formatServer(response.Request.URL), err)
	}
	return log, nil
}

// findLogPage returns the URL of the log server's page for a container.
func (c *Client) findLogPage(ctx context.Context, container *Container) (string, error) {
	owner := container.application.Owner
	if c.addresses.logServer != "" {
		nodeID, err := c.findNodeID(ctx, container)
		if err != nil {
			return "", err
		}
		return url.JoinPath(c.addresses.logServer, nodeID, container.id, container.id, url.PathEscape(owner))
	}
	// The NodeManager's own page redirects to it: by status in Hadoop 3, and by a meta element in Hadoop 2.7.
	response, err := c.send(ctx, request{
		base: container.getNodeManagerURL(), path: []string{"node", "containerlogs", container.id, owner},
		accept: "text/html", returnsRedirect: true,
	})
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if isRedirect(response) {
		return resolveRedirect(response, response.Header.Get("Location"))
	}
	const maxHeadBytes = 64 << 10
	if page := findRefreshURL(io.LimitReader(response.Body, maxHeadBytes)); page != "" {
		return resolveRedirect(response, page)
	}
	return "", fmt.Errorf("the log of %s on %s, which names no log server (yarn.log.server.url): %w", container.id,
		container.getNodeManagerURL(), ErrNotFound)
}

// findRefreshURL returns the URL in <meta http-equiv="refresh" content="1; url=...">, or "".
func findRefreshURL(page io.Reader) string {
	tokenizer := html.NewTokenizer(page)
	for tokenizer.Next() != html.ErrorToken {
		token := tokenizer.Token()
		for _, attribute := range token.Attr {
			_, address, hasURL := strings.Cut(attribute.Val, "; url=")
			if hasURL && token.Data == "meta" && attribute.Key == "content" {
				return address
			}
		}
	}
	return ""
}

// parseLogPage returns the text of each pre element that follows a "Log Length" paragraph; a log that was aggregated
// while its container ran has several. A page with none states the reason in its last h1 element.
func parseLogPage(page io.Reader, maxBytes int) (Log, error) {
	const maxEscapedBytesPerByte = len("&quot;")
	tokenizer := html.NewTokenizer(page)
	tokenizer.SetMaxBuf(maxEscapedBytesPerByte*maxBytes + 64<<10)
	var log Log
	var element, heading string
	var hasLog, isLogPending bool
	for tokenizer.Next() != html.ErrorToken {
		// Token would normalize line breaks.
		raw := string(tokenizer.Raw())
		switch token := tokenizer.Token(); {
		case token.Type == html.StartTagToken:
			element = token.Data
		case token.Type == html.EndTagToken:
			element, isLogPending = "", isLogPending && token.Data != "pre"
		case element == "h1":
			heading = strings.TrimSpace(token.Data)
		case element == "p" && strings.HasPrefix(strings.TrimSpace(token.Data), "Log Length:"):
			hasLog, isLogPending = true, true
		case element == "p" && strings.HasPrefix(strings.TrimSpace(token.Data), "Showing "):
			log = Log{IsTruncated: true}
		case element == "pre" && isLogPending:
			log.Text += unescapeText(raw)
		}
	}
	switch err := tokenizer.Err(); {
	case !errors.Is(err, io.EOF):
		return Log{}, err
	case !hasLog:
		return Log{}, fmt.Errorf("%w: %s", ErrNotFound, heading)
	}
	return log, nil
}

// surrogatePairPattern matches a character beyond U+FFFF as Hadoop 2 escapes it, which is not valid HTML.
var surrogatePairPattern = regexp.MustCompile(`&#(5[56]\d{3});&#(5[67]\d{3});`)

func unescapeText(raw string) string {
	return html.UnescapeString(surrogatePairPattern.ReplaceAllStringFunc(raw, func(pair string) string {
		var high, low rune
		_, _ = fmt.Sscanf(pair, "&#%d;&#%d;", &high, &low) // The pattern guarantees the format.
		if !utf16.IsSurrogate(high) {
			return pair
		}
		return string(utf16.DecodeRune(high, low))
	}))
}
