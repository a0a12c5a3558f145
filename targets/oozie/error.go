package oozie

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

var (
	// ErrUnavailable marks a transient failure.
	ErrUnavailable = errors.New("cannot reach Oozie")
	// ErrUnknownOutcome marks a mutating request whose request or response was lost in transit.
	// Read the server's state before retrying it.
	ErrUnknownOutcome = errors.New("the request may have taken effect")
)

// Code is one of Oozie's error codes, or the exit status of an action.
type Code string

// The codes that callers distinguish.
const (
	CodeNoSuchJob        Code = "E0604"
	CodeActionInProgress Code = "E1022"
)

// Error is an HTTP error response.
type Error struct {
	HTTPStatus int
	// Code is empty if the response came from a proxy, or Oozie crashed.
	Code    Code
	Message string
}

func newError(server string, response *http.Response) *Error {
	code := response.Header.Get("oozie-error-code")
	if code != "" {
		message := strings.TrimPrefix(response.Header.Get("oozie-error-message"), code+": ")
		return &Error{HTTPStatus: response.StatusCode, Code: Code(code), Message: message}
	}
	message := fmt.Sprintf("%s returned %s", server, response.Status)
	switch {
	case strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Negotiate"):
		message += ": the server requires Kerberos; add a kerberos block to the target, and run kinit or set keytab"
	case response.StatusCode == http.StatusUnauthorized, response.StatusCode == http.StatusForbidden:
		message += ": the server rejected this user's credentials"
	case response.StatusCode == http.StatusNotFound:
		message += ": check oozie_url, which usually ends in /oozie"
	}
	return &Error{HTTPStatus: response.StatusCode, Message: message}
}

func (e *Error) Error() string {
	if e.Code == "" {
		return e.Message
	}
	text := fmt.Sprintf("Oozie rejected the request with %s: %s", e.Code, e.Message)
	if description := e.Code.Description(e.Message); description != "" {
		text += "\n" + description
	}
	return text
}

// Is makes transient errors match ErrUnavailable.
func (e *Error) Is(target error) bool {
	isTransient := e.HTTPStatus == http.StatusTooManyRequests || e.HTTPStatus >= http.StatusInternalServerError
	return target == ErrUnavailable && isTransient
}

// HasCode reports whether err is an Error with code, or with a message in which the server has nested code.
func HasCode(err error, code Code) bool {
	responseErr, ok := errors.AsType[*Error](err)
	return ok && (responseErr.Code == code || strings.Contains(responseErr.Message, string(code)+":"))
}

func (c *Client) wrapTransportError(r request, err error) error {
	// A url.Error repeats the whole query.
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err
	}
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, isTimeout := errors.AsType[net.Error](err)
	if isNetwork || isTimeout || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("%w at %s: %w", ErrUnavailable, c.URL(), err)
	} else {
		err = fmt.Errorf("cannot send the request to Oozie at %s: %w", c.URL(), err)
	}
	if isNetwork && network.Op == "dial" {
		return err
	}
	return r.markUnknownOutcome(err)
}
