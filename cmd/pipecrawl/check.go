package main

import "github.com/spf13/cobra"

func checkCommand(*app) *cobra.Command { return &cobra.Command{Use: "check", Hidden: true} }
