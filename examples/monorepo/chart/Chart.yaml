apiVersion: v2
name: service
description: One service of the monorepo, installed once for `api` and once for `worker`
version: 1.0.0
