package action

func writeJava(w *writer) {
	w.addMainJar()
	w.addSetting("main_class", w.readClassName(w.block, "main_class"))
	w.addSetting("args", w.block.List("args")...)
	tag := "java-opt"
	if w.block.IsScalar("java_opts") {
		tag = "java-opts"
	}
	w.addLeaves(tag, w.block.List("java_opts")...)
	w.writeCaptureOutput()
}
