# Installs under DESTDIR and PREFIX. A relative LIBDIR is taken from PREFIX.

INSTALL_LIBDIR = $(if $(filter /%,$(firstword $(LIBDIR))),,$(PREFIX)/)$(LIBDIR)

.PHONY: install
install: all ## Install under PREFIX (also DESTDIR, LIBDIR)
	install -D -m 755 $(LIBRARY) '$(DESTDIR)$(INSTALL_LIBDIR)/libOpenCL.so.1'
	ln -sf libOpenCL.so.1 '$(DESTDIR)$(INSTALL_LIBDIR)/libOpenCL.so'
