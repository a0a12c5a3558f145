package schema

// Howdah's own limits. They are far above real use, and exist so that pathological
// input is rejected quickly instead of exhausting time or memory.
const (
	// MaxSourceBytes bounds an HCL file.
	MaxSourceBytes = 64 << 20
	// MaxBlockBytes bounds one top-level block, or one template.
	MaxBlockBytes = 4 << 20
	// MaxNesting bounds the nesting depth of brackets, blocks, templates and values.
	MaxNesting = 200
	// MaxOperators bounds the operators of one expression.
	MaxOperators = 5000
	// MaxDigits bounds a number's digits and its decimal exponent.
	MaxDigits = 300
	// MaxStringBytes bounds a computed string, and a file that a function reads.
	MaxStringBytes = 16 << 20
	// MaxElements bounds the elements of one value, counted at all depths.
	MaxElements = 1_000_000
	// MaxWork bounds the iterations and elements that evaluating one setting may process.
	MaxWork = 1_000_000
	// MaxHeavyWork bounds the work of all the settings of a project that each need more than HeavyWork.
	MaxHeavyWork, HeavyWork = 2 * MaxWork, MaxWork / 20
	// MaxRunTimeNodes bounds the terms of one run-time expression.
	MaxRunTimeNodes = 20_000
	// MaxInstances bounds one for_each or range, and the applications and modules of a project.
	MaxInstances = 100_000
	// MaxModules bounds the instances of modules in a project.
	MaxModules = 25_000
	// MaxBlocks bounds the blocks that one application expands to.
	MaxBlocks = 20_000
	// MaxModuleDepth bounds the nesting depth of modules, and of templates that render one another.
	MaxModuleDepth = 32
)
