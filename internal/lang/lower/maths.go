package lower

import "github.com/settle-engine/settle/internal/kernel"

// kernelFunctions returns the maths functions that are one kernel each.
func kernelFunctions() map[string]builtin {
	return map[string]builtin{
		"abs":    operation(kernel.Abs, "x"),
		"floor":  operation(kernel.Floor, "x"),
		"ceil":   operation(kernel.Ceil, "x"),
		"round":  operation(kernel.Round, "x"),
		"mod":    operation(kernel.Mod, "x", "divisor"),
		"sqrt":   operation(kernel.Sqrt, "x"),
		"exp":    operation(kernel.Exp, "x"),
		"log":    operation(kernel.Log, "x"),
		"ln":     operation(kernel.Log, "x"),
		"sin":    operation(kernel.Sin, "x"),
		"cos":    operation(kernel.Cos, "x"),
		"tan":    operation(kernel.Tan, "x"),
		"asin":   operation(kernel.Asin, "x"),
		"acos":   operation(kernel.Acos, "x"),
		"atan":   operation(kernel.Atan, "x"),
		"sinh":   operation(kernel.Sinh, "x"),
		"cosh":   operation(kernel.Cosh, "x"),
		"tanh":   operation(kernel.Tanh, "x"),
		"expm1":  operation(kernel.Expm1, "x"),
		"log1p":  operation(kernel.Log1p, "x"),
		"log2":   operation(kernel.Log2, "x"),
		"log10":  operation(kernel.Log10, "x"),
		"erf":    operation(kernel.Erf, "x"),
		"erfc":   operation(kernel.Erfc, "x"),
		"lgamma": operation(kernel.Lgamma, "x"),

		"atan2":           operation(kernel.Atan2, "y", "x"),
		"factorial":       operation(kernel.Factorial, "n"),
		"comb":            operation(kernel.Comb, "n", "k"),
		"normal_cdf":      operation(kernel.NormalCDF, "x"),
		"normal_quantile": operation(kernel.NormalQuantile, "p"),
	}
}
