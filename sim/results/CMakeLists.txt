epsim_add_layer(results USES runtime net PkgConfig::JANSSON SOURCES
  activity.c
  csv.c
  format.c
  interval.c
  label.c
  ranking.c
  record.c
  result.c
  profile/diagnosis.c
  profile/efficiency.c
  profile/profile_record.c
  profile/profile_text.c
  profile/profile_verdict.c
  profile/site_times.c
)
