package schema

import "strings"

// IsNativeLibrary reports whether Oozie takes name for that of a native library, which it links differently.
func IsNativeLibrary(name string) bool {
	return strings.HasSuffix(name, ".so") || strings.Contains(name, ".so.")
}

// IsLibraryFile reports whether name is that of a jar or a native library.
func IsLibraryFile(name string) bool {
	return strings.HasSuffix(name, ".jar") || IsNativeLibrary(name)
}
