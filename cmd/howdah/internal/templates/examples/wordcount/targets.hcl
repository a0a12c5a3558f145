target "local" {
  default = true
  root    = ".howdah/local"
}

# The addresses of Howdah's test cluster (`make cluster-up`). Replace them with your cluster's.
target "cluster" {
  root             = "hdfs://127.0.0.1:18020/user/${target.user}/wordcount"
  resource_manager = "127.0.0.1:18032"
  oozie_url        = "http://127.0.0.1:18000/oozie"
}
