package testsuite

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema"
)

// mockTable has the mocks of a run.
type mockTable struct {
	blocks []*mock
	// byPath has the mocks of each step, by the result of simulator.JoinNodePath.
	byPath map[string]*stepMock
}

// mock is a mock block.
type mock struct {
	*model.Block
	failure mockFailure
	// hasStep is false if it names only a for_each without instances.
	hasStep bool
}

// mockFailure is the value of a mock's error. code and message are nil for the defaults of the step's type.
type mockFailure struct {
	code, message *string
	attempts      int
}

// stepMock is the mocks of one step, merged.
type stepMock struct {
	simulator.Mock
	// capturedOrigin and errorOrigin are the mocks that provide those settings. Their mock is nil if none does.
	capturedOrigin, errorOrigin mockOrigin
}

// mockOrigin is a mock that names a step. depth is the number of for_each keys that it omits.
type mockOrigin struct {
	*mock
	depth int
}

// isEffective reports whether m provides a setting of some step.
func (t *mockTable) isEffective(m *mock) bool {
	for _, merged := range t.byPath {
		if merged.capturedOrigin.mock == m || merged.errorOrigin.mock == m {
			return true
		}
	}
	return false
}

func (r *run) decodeMocks() {
	r.mocks.byPath = map[string]*stepMock{}
	scope := r.block.Scope.With("step", (&jobView{run: r, outline: r.workflow, isStatic: true}).getSteps())
	for _, block := range r.block.WithScope(scope).Nested(schema.Mock.Type) {
		body := block.Evaluate()
		m := &mock{Block: body.Block, failure: decodeFailure(block.Scope, body)}
		r.mocks.blocks = append(r.mocks.blocks, m)
		if body.Has("step") {
			steps := body.Untyped("step")
			if eval.IsSequence(steps) {
				for _, element := range steps.AsValueSlice() {
					r.addMock(m, element, 0)
				}
			} else {
				r.addMock(m, steps, 0)
			}
		}
	}
}

// addMock applies m to the step or the instances in value.
func (r *run) addMock(m *mock, value cty.Value, depth int) {
	scope, source := r.block.Scope, m.RangeOf("step")
	step, isStep := eval.AsObject[*stepView](value)
	switch {
	case !value.IsKnown():
	case eval.IsMapping(value):
		for _, instance := range value.Elements() {
			r.addMock(m, instance, depth+1)
		}
	case !isStep:
		scope.Errorf(source, diag.WrongType,
			`"step" is a reference such as step.NAME, without quotes, and this is %s.`, eval.Describe(value))
	case step.kind == checkNode:
		scope.Errorf(source, diag.InvalidReference,
			"%s is a check, whose result follows from its condition. Mock the steps or files that it reads.",
			step.Describe())
	case m.Has("captured") && !step.capturesOutput:
		scope.Errorf(m.RangeOf("captured"), diag.NothingIsCaptured,
			"%s captures no output. Only a shell, java or ssh step with capture_output = true does.", step.Describe())
	default:
		m.hasStep = true
		r.mergeMock(mockOrigin{m, depth}, step)
	}
}

// mergeMock sets each setting of origin for step, unless a mock that names the step more specifically has it.
func (r *run) mergeMock(origin mockOrigin, step *stepView) {
	key := simulator.JoinNodePath(step.getNodePath())
	if r.mocks.byPath[key] == nil {
		r.mocks.byPath[key] = &stepMock{}
	}
	merged := r.mocks.byPath[key]
	if origin.Has("captured") && r.overrideOrigin(&merged.capturedOrigin, origin, step) {
		merged.Captured, merged.AbsentKeys = origin.readCaptured()
	}
	// A mock with neither setting overrides the error of a less specific mock.
	if (origin.Has("error") || !origin.Has("captured")) && r.overrideOrigin(&merged.errorOrigin, origin, step) {
		merged.Error, merged.Attempts = nil, 0
		if origin.Has("error") {
			failure := r.project.buildDefaultError(step.actionType)
			failure.Code = *cmp.Or(origin.failure.code, &failure.Code)
			failure.Message = *cmp.Or(origin.failure.message, &failure.Message)
			merged.Error, merged.Attempts = failure, origin.failure.attempts
		}
	}
}

// overrideOrigin sets *current to origin and returns true, unless *current names step at least as specifically.
func (r *run) overrideOrigin(current *mockOrigin, origin mockOrigin, step *stepView) bool {
	if current.mock == nil || origin.depth < current.depth {
		*current = origin
		return true
	}
	if current.depth == origin.depth && current.mock != origin.mock {
		r.block.Scope.Errorf(origin.RangeOf("step"), diag.DuplicateBlock,
			"There is a mock of %s already, at %s. Merge the two.", step.Describe(), diag.FormatLocation(current.Range))
	}
	return false
}

func (m *mock) readCaptured() (values map[string]string, absentKeys []string) {
	values = map[string]string{}
	index := slices.IndexFunc(m.Settings, func(setting *model.Setting) bool { return setting.Name == "captured" })
	for _, entry := range m.Settings[index].Entries {
		if entry.IsSet() {
			values[entry.Key] = entry.String()
		} else {
			absentKeys = append(absentKeys, entry.Key)
		}
	}
	return values, absentKeys
}

func decodeFailure(scope *eval.Scope, body *decode.Body) (failure mockFailure) {
	value, source := body.Untyped("error"), body.RangeOf("error")
	if !value.IsKnown() || value.IsNull() {
		return failure
	}
	if !eval.IsMapping(value) || !eval.IsStatic(value) {
		scope.Errorf(source, diag.WrongType, `"error" is a map of constants, such as { code = "JA018", `+
			`message = "disk full" } or {}, and this is %s.`, eval.Describe(value))
		return failure
	}
	attributes := value.AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		attribute := attributes[name]
		switch {
		case !slices.Contains(schema.MockError, name):
			scope.Errorf(source, diag.UnknownSetting, `"error" has no attribute named %q.%s`, name,
				diag.Suggest(name, schema.MockError))
		case attribute.IsNull():
		case name == "code":
			failure.code = convertToText(scope, attribute, source, "error.code")
		case name == "message":
			failure.message = convertToText(scope, attribute, source, "error.message")
		default:
			failure.attempts = decodeAttempts(scope, attribute, source)
		}
	}
	return failure
}

// convertToText returns nil after an error.
func convertToText(scope *eval.Scope, value cty.Value, source hcl.Range, name string) *string {
	text := scope.Convert(value, cty.String, source, name)
	if !text.IsKnown() {
		return nil
	}
	return new(text.AsString())
}

func decodeAttempts(scope *eval.Scope, value cty.Value, source hcl.Range) int {
	number := scope.Convert(value, cty.Number, source, "error.attempts")
	if !number.IsKnown() {
		return 0
	}
	attempts, accuracy := number.AsBigFloat().Int64()
	if accuracy != 0 || attempts < 1 {
		scope.Errorf(source, diag.InvalidValue,
			"error.attempts is a whole number, at least 1. Without it, every attempt fails.")
	}
	return int(attempts)
}
