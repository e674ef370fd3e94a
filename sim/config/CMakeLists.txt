epsim_add_layer(config USES base SOURCES
  expression.c
  option_table.c
  option_value.c
  options.c
  placeholder.c
)
