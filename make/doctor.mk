# Builds and installs cldoctor. It finds the library from its own place, so no path is built in.

DOCTOR := $(STAGE)/bin/cldoctor

.PHONY: doctor install-doctor
all: doctor
install: install-doctor
doctor: $(DOCTOR)

$(DOCTOR): FORCE
	@$(CARGO) build --profile doctor $(CARGO_FLAGS) $(if $(TARGET),--target $(TARGET)) --package cldoctor
	@install -C -D $(CARGO_TARGET_DIR)/$(if $(TARGET),$(TARGET)/)doctor/cldoctor $@

install-doctor: $(DOCTOR)
	install -D -m 755 $(DOCTOR) '$(DESTDIR)$(PREFIX)/bin/cldoctor'
	install -D -m 644 doctor/share/cldoctor.1 '$(DESTDIR)$(PREFIX)/share/man/man1/cldoctor.1'
	install -D -m 644 doctor/share/cldoctor.bash '$(DESTDIR)$(PREFIX)/share/bash-completion/completions/cldoctor'
	install -D -m 644 doctor/share/cldoctor.zsh '$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_cldoctor'
	install -D -m 644 doctor/share/cldoctor.fish '$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/cldoctor.fish'
