epsim_add_layer(report USES results SOURCES
  html.c
  html_report.c
  memory_verdict.c
  node_views.c
  table.c
  terminal_report.c
  verdict.c
  charts/axis_scale.c
  charts/chart.c
  charts/document_charts.c
  charts/label_layout.c
  charts/projection_charts.c
)
