<?php

namespace App;

use Illuminate\Support\Facades\Queue;
use Illuminate\Support\Facades\Schema;

class Kernel extends \Illuminate\Foundation\Console\Kernel
{
    protected function commands()
    {
        $this->command('lab:tables', function () {
            Schema::create('jobs', function ($table) {
                $table->id();
                $table->string('queue')->index();
                $table->longText('payload');
                $table->unsignedSmallInteger('attempts');
                $table->unsignedInteger('reserved_at')->nullable();
                $table->unsignedInteger('available_at');
                $table->unsignedInteger('created_at');
            });
            Schema::create('failed_jobs', function ($table) {
                $table->id();
                foreach (['uuid', 'connection', 'queue', 'payload', 'exception'] as $column) {
                    $table->longText($column);
                }
                $table->timestamp('failed_at')->useCurrent();
            });
            foreach (['cache' => 'value', 'cache_locks' => 'owner'] as $name => $column) {
                Schema::create($name, function ($table) use ($column) {
                    $table->string('key')->primary();
                    $table->text($column);
                    $table->integer('expiration');
                });
            }
        });

        $this->command('lab:push {job} {count} {queue} {--connection=} {--delay=}', function ($job, $count, $queue, $connection = null, $delay = null) {
            $class = "App\\Jobs\\$job";
            foreach (range(1, $count) as $_) {
                $job = new $class(getenv('CUSTOMER'));
                $delay ? Queue::connection($connection)->laterOn($queue, (int) $delay, $job) : Queue::connection($connection)->pushOn($queue, $job);
            }
        });

        $this->command('lab:traffic {job} {queue} {every}', function ($job, $queue, $every) {
            $class = "App\\Jobs\\$job";
            while (true) {
                dispatch((new $class('a customer'))->onQueue($queue));
                // A web request ends, and its connection with it.
                app('redis')->purge();
                $this->line('Dispatched');
                usleep((int) ($every * 1e6));
            }
        });
    }

    protected function schedule($schedule)
    {
        if (env('HAS_SCHEDULE')) {
            $schedule->job(new Jobs\SendReceipt('a customer'))->everyMinute();
        }
    }
}
