package release

import (
	"fmt"
	"slices"
	"strings"
)

// CheckParamValue returns the one of params whose name or key is name, if value passes its checks. owner names the
// application in an error.
func CheckParamValue(owner string, params []Param, name, value string) (Param, error) {
	i := slices.IndexFunc(params, func(p Param) bool { return p.Name == name || p.Key == name })
	if i < 0 {
		return Param{}, newUnknownParamError(owner, params, name)
	}
	param := params[i]
	if param.Check != nil {
		if err := param.Check(value); err != nil {
			return Param{}, fmt.Errorf("invalid value for the param %q: %w", param.Name, err)
		}
	}
	return param, nil
}

func newUnknownParamError(owner string, params []Param, name string) error {
	var names []string
	for _, param := range params {
		names = append(names, param.Name)
	}
	hint := "it has " + strings.Join(names, ", ")
	if nearest := FindNearestName(name, names); nearest != "" {
		hint = fmt.Sprintf("did you mean %q?", nearest)
	} else if names == nil {
		hint = "it has none"
	}
	return fmt.Errorf("%s has no param %q; %s", owner, name, hint)
}
