epsim_add_layer(loader USES base PkgConfig::ELFUTILS stdc++ SOURCES
  arena.c
  binding.c
  debugger.c
  elf_object.c
  elf_relocations.c
  image.c
  library_search.c
  loader.c
  source_frames.c
  symbolize.c
  system_symbols.c
)
