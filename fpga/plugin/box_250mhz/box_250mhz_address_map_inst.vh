// The plugin has the whole of the box's address range, so there is no map. The shell wants the file.
