package yarn

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
)

// Stream is the name of a container's log file.
type Stream string

// The logs that every container has.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// Log is the end of a log file.
type Log struct {
	Text string
	// IsTruncated is true if Text lacks the file's first lines.
	IsTruncated bool
}

// ReadLog returns the whole lines among the last maxBytes of a log, from the NodeManager or else from the log server.
func (c *Client) ReadLog(ctx context.Context, container *Container, stream Stream, maxBytes int) (Log, error) {
	log, err := c.readLocalLog(ctx, container, stream, maxBytes)
	// Without a configured log server, only a NodeManager that has responded can name one.
	if err != nil && (errors.Is(err, ErrNotFound) || c.addresses.logServer != "") {
		localErr := err
		log, err = c.readAggregatedLog(ctx, container, stream, maxBytes)
		if err != nil && !errors.Is(localErr, ErrNotFound) {
			err = errors.Join(localErr, err)
		}
	}
	if log.IsTruncated {
		_, log.Text, _ = strings.Cut(log.Text, "\n")
	}
	return log, err
}

func (c *Client) readLocalLog(ctx context.Context, container *Container, stream Stream, maxBytes int) (Log, error) {
	response, err := c.send(ctx, request{
		base: container.getNodeManagerURL(), path: []string{"ws", "v1", "node", "containerlogs", container.id, string(stream)},
		// Hadoop 2.7 ignores size.
		query: url.Values{"size": {strconv.Itoa(-maxBytes)}}, accept: "text/plain", returnsRedirect: true,
	})
	if err != nil {
		return Log{}, err
	}
	defer response.Body.Close()
	// Hadoop 3 can redirect to a timeline server for a log that has been aggregated.
	if isRedirect(response) {
		return Log{}, ErrNotFound
	}
	body := bufio.NewReader(response.Body)
	// From Hadoop 2.9, the file is between a header and a footer.
	headerStart := "Container: " + container.id + " on "
	start, _ := body.Peek(len(headerStart)) // A read error recurs below.
	if string(start) != headerStart {
		return readTail(body, maxBytes)
	}
	length, err := readHeader(body)
	if err != nil {
		return Log{}, fmt.Errorf("cannot parse the log header from %s: %w", container.getNodeManagerURL(), err)
	}
	log, err := readTail(io.LimitReader(body, int64(min(length, maxBytes))), maxBytes)
	log.IsTruncated = length > maxBytes
	return log, err
}

// readHeader consumes the header of a log, and returns the length of the whole file.
func readHeader(body *bufio.Reader) (length int, _ error) {
	for {
		line, err := body.ReadSlice('\n')
		if err != nil || string(line) == "LogContents:\n" {
			return length, err
		}
		if value, isLength := strings.CutPrefix(string(line), "LogLength:"); isLength {
			length, err = strconv.Atoi(strings.TrimSpace(value))
			if err != nil {
				return 0, err
			}
		}
	}
}

// readTail returns the last maxBytes of r, and buffers at most twice as many.
func readTail(r io.Reader, maxBytes int) (Log, error) {
	var previous []byte
	isTruncated := false
	for {
		chunk, err := io.ReadAll(io.LimitReader(r, int64(maxBytes)))
		if err != nil {
			return Log{}, err
		}
		isTruncated = isTruncated || len(previous) > 0 && len(chunk) > 0
		if len(chunk) < maxBytes {
			return Log{string(previous[min(len(chunk), len(previous)):]) + string(chunk), isTruncated}, nil
		}
		previous = chunk
	}
}
