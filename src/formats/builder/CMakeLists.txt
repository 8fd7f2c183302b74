# A library of its own, so that the injected library never needs the importers' libraries, which a GPU host may lack.
dispatchprobe_component(builder HOT APART "call_names|python_files" LINK dispatchprobe_platform)
